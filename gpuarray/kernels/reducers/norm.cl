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

// A struct of up to 16 bytes is passed as a vector, which stops PoCL from vectorising the lanes.
#define OWN_RUNS
typedef struct {
    $R small, medium, large, padding[2];
} run_t;

INLINE run_t empty_run(void) {
    const run_t zero = {0};
    return zero;
}

INLINE run_t include_part(run_t run, $R part) {
    const bool large = fabs(part) > $limit, small = fabs(part) < 1 / $limit;
    const $R scaled = part * (large ? $down : small ? $up : 1);
    const $R square = scaled * scaled;
    run.small = small ? run.small + square : run.small;
    run.large = large ? run.large + square : run.large;
    run.medium = small | large ? run.medium : run.medium + square;  // NaN too
    return run;
}

INLINE run_t include(run_t run, $T value, index_t position) {
    return $included;
}

INLINE acc_t close_run(run_t run) {
    const acc_t acc = {{run.small, 0}, {run.medium, 0}, {run.large, 0}};
    return acc;
}

INLINE $R conclude(acc_t acc) {
    const $R small = value_of_$R(acc.small);
    const $R medium = value_of_$R(acc.medium);
    const $R large = value_of_$R(acc.large);
    if (large != 0) return sqrt(large + medium * $down * $down) * $up;
    if (medium != 0) return sqrt(medium + small * $down * $down);
    return sqrt(small) * $down;
}
