// The Euclidean norm of values of type $T, in one pass and without overflow or underflow.
// Squares go to one of three sums by size (Blue's method). Parts above $limit are multiplied
// by $down first, and parts below its inverse by $up. $included adds each part of `value`.

typedef struct {
    total_$R small, medium, large;
} acc_t;

INLINE acc_t identity(void) {
    const acc_t zero = {{0, 0}, {0, 0}, {0, 0}};
    return zero;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    a.small = merge_totals_$R(a.small, b.small);
    a.medium = merge_totals_$R(a.medium, b.medium);
    a.large = merge_totals_$R(a.large, b.large);
    return a;
}

INLINE acc_t include_part(acc_t acc, $R part) {
    const bool large = fabs(part) > $limit, small = fabs(part) < 1 / $limit;
    const $R scaled = part * (large ? $down : small ? $up : 1);
    const $R square = scaled * scaled;
    acc.small.sum = small ? acc.small.sum + square : acc.small.sum;
    acc.large.sum = large ? acc.large.sum + square : acc.large.sum;
    acc.medium.sum = small || large ? acc.medium.sum : acc.medium.sum + square;  // NaN too
    return acc;
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    return $included;
}

INLINE $R conclude(acc_t acc) {
    const $R small = value_of_$R(acc.small);
    const $R medium = value_of_$R(acc.medium);
    const $R large = value_of_$R(acc.large);
    if (large != 0) return sqrt(large + medium * $down * $down) * $up;
    if (medium != 0) return sqrt(medium + small * $down * $down);
    return sqrt(small) * $down;
}
