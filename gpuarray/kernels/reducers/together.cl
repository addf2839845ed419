// Several reducers as one, whose names end in $X. Each placeholder has a line for each reducer.

typedef struct {
    $accumulators
} acc_t$X;

typedef struct {
    $runs
} run_t$X;

INLINE acc_t$X identity$X(void) {
    acc_t$X a;
    $identity
    return a;
}

INLINE acc_t$X merge$X(acc_t$X a, acc_t$X b) {
    $merge
    return a;
}

INLINE run_t$X empty_run$X(void) {
    run_t$X run;
    $empty_run
    return run;
}

INLINE run_t$X include$X(run_t$X run, value_t$X value, index_t position) {
    $include
    return run;
}

INLINE acc_t$X close_run$X(run_t$X run) {
    acc_t$X a;
    $close_run
    return a;
}
