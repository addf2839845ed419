// One pass of reduce_cpu_rows.cl, in blocks of RUN * GROUP * LANES elements, which leaves the total
// in acc$X of the work-items for which $merges. The work-items and their LANES accumulators are the
// SIMD lanes. The order of the elements follows from their positions alone.
//   $locate_row      splits `rest` into `pack`, its place in a row, and moves the pointers there
//   $element         statements that give `value` for element i

acc_t$X accs$X[LANES];
#pragma unroll
for (int k = 0; k < LANES; k++) accs$X[k] = identity$X();
for (index_t item = split * args.chunk; item < last_item; item++) {
    index_t start = item * (RUN * GROUP * LANES);
    const index_t end = min(start + RUN * GROUP * LANES, args.count);
    run_t$X runs[LANES];
    value_t$X values[LANES];
    #pragma unroll
    for (int k = 0; k < LANES; k++) runs[k] = empty_run$X();
    while (start + GROUP * LANES <= end) {
        rest = start;
        $locate_row
        const index_t row_start = start - pack, stop = min(end, row_start + args.length);
        // Counted, since Intel's compiler gets the turns wrong if `start` is compared with `stop`.
        for (index_t n = (stop - start) / (GROUP * LANES); n; n--, start += GROUP * LANES) {
#if PACKED
            #pragma unroll
#else
            #pragma clang loop vectorize(assume_safety) unroll(disable)
#endif
            for (int k = 0; k < LANES; k++) {
                const index_t i = start - row_start + k * GROUP + self;
                $element
                values[k] = value;
            }
            #pragma unroll
            for (int k = 0; k < LANES; k++) {
                runs[k] = include$X(runs[k], values[k], start + k * GROUP + self);
            }
        }
#if !ONE_ROW
        if (start < stop && start + GROUP * LANES <= end) {  // these are in several rows
            value_t$X apart[LANES];
            #pragma unroll 1
            for (int k = 0; k < LANES; k++) {
                rest = start + k * GROUP + self;
                $locate_row
                const index_t i = pack;
                $element
                apart[k] = value;
            }
            #pragma unroll
            for (int k = 0; k < LANES; k++) {
                runs[k] = include$X(runs[k], apart[k], start + k * GROUP + self);
            }
            start += GROUP * LANES;
        }
#endif
    }
    #pragma unroll 1
    for (; start < end; start += GROUP) {
        rest = start + self;
        if (rest < end) {
            $locate_row
            const index_t i = pack;
            $element
            runs[0] = include$X(runs[0], value, start + self);
        }
    }
    #pragma unroll
    for (int k = 0; k < LANES; k++) accs$X[k] = merge$X(accs$X[k], close_run$X(runs[k]));
}
acc_t$X acc$X = accs$X[0];
#pragma unroll
for (int k = 1; k < LANES; k++) acc$X = merge$X(acc$X, accs$X[k]);
#if GROUP > 1
shared$X[self] = acc$X;
barrier(CLK_LOCAL_MEM_FENCE);
if ($merges) {
    acc$X = shared$X[0];
    for (int other = 1; other < GROUP; other++) acc$X = merge$X(acc$X, shared$X[other]);
}
#endif
