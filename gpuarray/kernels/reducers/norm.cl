// The Euclidean norm of values of type $T, in one pass and without overflow or underflow.
// Every square is summed at three scales, which is cheaper than choosing one: as it is, times
// $up squared and times $down squared. The plain sum says which of them to use: the raised one
// whenever that fits. $included adds each part of `value`.

typedef struct {
    total_$R raised, plain, lowered;
} acc_t;

INLINE acc_t identity(void) {
    const acc_t zero = {{0, 0}, {0, 0}, {0, 0}};
    return zero;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    a.raised = merge_totals_$R(a.raised, b.raised);
    a.plain = merge_totals_$R(a.plain, b.plain);
    a.lowered = merge_totals_$R(a.lowered, b.lowered);
    return a;
}

// A struct of up to 16 bytes is passed as a vector, which stops PoCL from vectorising the lanes.
#define OWN_RUNS
typedef struct {
    $R raised, plain, lowered, padding[2];
} run_t;

// Subnormal sums are slow on some CPUs. This start is far below any lowered sum that is used.
INLINE run_t empty_run(void) {
    const run_t run = {0, 0, $TINY, {0, 0}};
    return run;
}

INLINE run_t include_part(run_t run, $R part) {
    const $R raised = part * $up, lowered = part * $down;
    run.raised = fma(raised, raised, run.raised);
    run.plain = fma(part, part, run.plain);
    run.lowered = fma(lowered, lowered, run.lowered);
    return run;
}

INLINE run_t include(run_t run, $T value, index_t position) {
    return $included;
}

INLINE acc_t close_run(run_t run) {
    const acc_t acc = {{run.raised, 0}, {run.plain, 0}, {run.lowered, 0}};
    return acc;
}

INLINE $R conclude(acc_t acc) {
    const $R plain = value_of_$R(acc.plain);
    if (isinf(plain)) return sqrt(value_of_$R(acc.lowered)) * $up;
    if (plain < $HUGE * $down * $down) return sqrt(value_of_$R(acc.raised)) * $down;
    return sqrt(plain);
}
