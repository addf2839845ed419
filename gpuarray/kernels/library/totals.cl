// A sum of $T with the rounding error of its merges. Elements are added plainly in short runs,
// and the runs are merged without loss, so the error doesn't grow with the length.
// Types: real, complex

typedef struct {
    $T sum;
    $T error;
} total_$T;

INLINE total_$T merge_totals_$T(total_$T a, total_$T b) {
    const $T sum = a.sum + b.sum;
    const $T from_b = sum - a.sum;
    const $T lost = (a.sum - (sum - from_b)) + (b.sum - from_b);
    const total_$T merged = {sum, a.error + b.error + lost};
    return merged;
}

// An infinite sum makes the error NaN, which must not spread.
INLINE $T value_of_$T(total_$T a) {
    return isfinite(a.error) ? a.sum + a.error : a.sum;
}
