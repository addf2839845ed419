// Sums real or complex values of type $T for a scan. scan_common.cl says what each function is for.

#define ROUNDS
#define COMPENSATES
typedef $T acc_t;

INLINE acc_t identity(void) {
    return ($T)(0);
}

INLINE acc_t merge(acc_t a, acc_t b) {
    return a + b;
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    return acc + value;
}

INLINE $T conclude(acc_t acc) {
    return acc;
}

INLINE acc_t between(acc_t start, acc_t end, acc_t part, acc_t whole) {
    const acc_t sum = start + part;
    return (part <= whole && sum > end) || (part >= whole && sum < end) ? end : sum;
}

INLINE acc_t extended(acc_t total, acc_t lost, acc_t part) {
    return total + (lost + part);
}

// An infinite sum makes the error NaN, which must not spread.
INLINE acc_t lost_in(acc_t total, acc_t lost, acc_t part) {
    const acc_t added = lost + part, sum = total + added, taken = sum - total;
    const acc_t error = (total - (sum - taken)) + (added - taken);
    return isfinite(error) ? error : ($T)(0);
}
