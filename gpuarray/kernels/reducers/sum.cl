// Sums real or complex values of type $T. $concluded is C for the result, given `total`.

typedef total_$T acc_t;

INLINE acc_t identity(void) {
    const acc_t zero = {($T)(0), ($T)(0)};
    return zero;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    return merge_totals_$T(a, b);
}

#define OWN_RUNS
typedef $T run_t;

INLINE run_t empty_run(void) {
    return ($T)(0);
}

INLINE run_t include(run_t run, $T value, index_t position) {
    return run + value;
}

INLINE acc_t close_run(run_t run) {
    const acc_t acc = {run, ($T)(0)};
    return acc;
}

INLINE $T conclude(acc_t acc) {
    const $T total = value_of_$T(acc);
    return $concluded;
}
