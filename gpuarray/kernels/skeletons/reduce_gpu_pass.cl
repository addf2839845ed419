// One pass of reduce_gpu.cl, which leaves each work-item's total in acc$X. The order of the
// elements follows from their positions alone, wherever the operands have them.
//   $locate_row      splits `rest` into `pack`, its place in a row, and moves the pointers there
//   $load_packs      a whole pack from `first`
//   $lane, $element  the value of its lane k, and statements that give `value` for element i
//   $store_packs     the pack of each value that is stored on the way; an element stores its own

acc_t$X acc$X = identity$X();
for (index_t item = split * args.chunk + member; item < end;) {
    run_t$X run = empty_run$X();
    #pragma unroll 1
    for (int taken = 0; taken < RUN / LANES && item < end; taken++, item += team) {
        const index_t start = item * LANES - head;
#if PACKED
        if (LANES == 1 || (start >= 0 && start + LANES <= count)) {
            rest = start;
            $locate_row
            const index_t first = pack;
            if (ONE_ROW || LANES == 1 || first + LANES <= length) {
                $load_packs
                #pragma unroll
                for (int k = 0; k < LANES; k++) run = include$X(run, $lane, start + k);
                $store_packs
                continue;
            }
        }
#endif
        #pragma unroll 1
        for (index_t place = max(start, (index_t)0); place < min(start + LANES, count); place++) {
            rest = place;
            $locate_row
            const index_t i = pack;
            $element
            run = include$X(run, value, place);
        }
    }
    acc$X = merge$X(acc$X, close_run$X(run));
}
