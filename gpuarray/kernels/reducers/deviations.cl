// The sum of squared distances from the mean, for real values of type $T, in one pass.
// A run uses Welford's update, and runs are merged by the rule of Chan, Golub and LeVeque.
// A mean has two parts, so a large offset costs no accuracy.

typedef struct {
    long count;
    $T mean, correction;
    total_$T squares;
} acc_t;

INLINE acc_t identity(void) {
    const acc_t zero = {0, 0, 0, {0, 0}};
    return zero;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    const long count = a.count + b.count;
    const $T share = ($T)b.count / ($T)max(count, 1L);
    const $T origin = a.count ? a.mean : b.mean;
    const $T apart = b.count ? (b.mean - origin) + (b.correction - a.correction) : 0;
    const total_$T start = {origin, 0}, step = {a.correction + apart * share, 0};
    const total_$T mean = merge_totals_$T(start, step);
    b.squares.sum += apart * (apart * (share * ($T)a.count));
    const acc_t merged = {count, mean.sum, mean.error, merge_totals_$T(a.squares, b.squares)};
    return merged;
}

// A struct of up to 16 bytes is passed as a vector, which stops PoCL from vectorising the lanes.
#define OWN_RUNS
typedef struct {
    $T count, mean, correction, squares, padding;
} run_t;

INLINE run_t empty_run(void) {
    const run_t run = {0, 0, 0, 0, 0};
    return run;
}

INLINE run_t include(run_t run, $T value, index_t position) {
    run.count += 1;
    const $T surprise = value - run.mean - run.correction, step = surprise * (1 / run.count);
    const $T move = run.correction + step, mean = run.mean + move;
    run.correction = move - (mean - run.mean);
    run.mean = mean;
    run.squares = fma(surprise, surprise - step, run.squares);
    return run;
}

// An infinite element makes the result NaN, as it does in NumPy.
INLINE acc_t close_run(run_t run) {
    const acc_t acc = {(int)run.count, run.mean, run.correction, {run.squares, 0}};
    return acc;
}

INLINE $T conclude(acc_t acc) {
    return value_of_$T(acc.squares);
}
