// Sums real or complex values of type $T. $concluded is C for the result, given `total`.

typedef total_$T acc_t;

INLINE acc_t identity(void) {
    const acc_t zero = {($T)(0), ($T)(0)};
    return zero;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    return merge_totals_$T(a, b);
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    acc.sum += value;
    return acc;
}

INLINE $T conclude(acc_t acc) {
    const $T total = value_of_$T(acc);
    return $concluded;
}
