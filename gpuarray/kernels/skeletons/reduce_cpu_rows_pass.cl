// One pass of reduce_cpu_rows.cl, in blocks of RUN * GROUP * LANES elements, which leaves the total
// in acc$X of the work-items for which $merges. The work-items and their LANES accumulators are the
// SIMD lanes. The order of the elements follows from their positions alone.
//   $locate_row      splits `rest` into `pack`, its place in a row, and moves the pointers there
//   $element         statements that give `value` for element i

acc_t$X accs$X[LANES];
EACH_LANE(accs$X[k] = identity$X())
for (index_t item = split * args.chunk; item < last_item; item++) {
    index_t start = item * (RUN * GROUP * LANES);
    const index_t end = min(start + RUN * GROUP * LANES, args.count);
    run_t$X runs[LANES];
    value_t$X values[LANES];
    EACH_LANE(runs[k] = empty_run$X())
    while (start < end) {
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
            EACH_LANE(runs[k] = include$X(runs[k], values[k], start + k * GROUP + self))
        }
        if (start < stop) {  // these are the last, or in several rows
            const int taken = min(end - start, (index_t)(GROUP * LANES));
            run_t$X apart[LANES];
            EACH_LANE(apart[k] = runs[k])
            #pragma unroll 1
            for (int k = 0; k * GROUP < taken; k++) {
                if (k * GROUP + self < taken) {
                    rest = start + k * GROUP + self;
                    $locate_row
                    const index_t i = pack;
                    $element
                    apart[k] = include$X(apart[k], value, start + k * GROUP + self);
                }
            }
            EACH_LANE(runs[k] = apart[k])
            start += GROUP * LANES;
        }
    }
    EACH_LANE(accs$X[k] = merge$X(accs$X[k], close_run$X(runs[k])))
}
#pragma unroll
for (int distance = LANES / 2; distance > 0; distance /= 2) {
    EACH_LANE(if (k < distance) accs$X[k] = merge$X(accs$X[k], accs$X[k + distance]))
}
acc_t$X acc$X = accs$X[0];
#if GROUP > 1
shared$X[self] = acc$X;
barrier(CLK_LOCAL_MEM_FENCE);
if ($merges) {
    acc_t$X parts[GROUP];
    EACH_ITEM(parts[k] = shared$X[k])
    #pragma unroll
    for (int distance = GROUP / 2; distance > 0; distance /= 2) {
        EACH_ITEM(if (k < distance) parts[k] = merge$X(parts[k], parts[k + distance]))
    }
    acc$X = parts[0];
}
#endif
