// Reduction for CPUs, across columns or short rows. Each work-group reduces one part of a strip
// of STRIP neighbouring outputs, in tiles of RUN rows by GROUP * LANES outputs, which are the
// SIMD lanes. The inner axis, of args.length, is a kept one, along which the results are
// args.spacing apart. Operands may have any strides.
//   $locate_output   splits `rest` into the coordinates of the other kept axes
//   $locate_row      splits `rest` into the reduced coordinates, and moves the pointers
//   $element         statements that give `value` for element i

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global acc_t$X *partials,
    const args_t args
) {
    local acc_t$X accs[STRIP];
    const index_t split = get_group_id(0) / args.batches;
    const index_t batch = get_group_id(0) - split * args.batches;
    const index_t within = batch % args.spacing;
    const index_t strip = batch / args.spacing % args.strips;
    const index_t outer = batch / args.spacing / args.strips;
    const index_t first = strip * STRIP;
    const index_t width = min((index_t)STRIP, args.length - first);
    const index_t self = get_local_id(0);
    const index_t last_item = min((split + 1) * args.chunk, args.items);
    index_t rest = outer * args.spacing + within;
    $locate_output
    for (index_t column = 0; column < width; column += GROUP) accs[column + self] = identity$X();
    for (index_t begin = split * args.chunk; begin < last_item; begin += RUN) {
        const index_t end = min(begin + RUN, last_item);
        index_t column = 0;
        for (; column + GROUP * LANES <= width; column += GROUP * LANES) {
            run_t$X runs[LANES];
            EACH_LANE(runs[k] = empty_run$X())
            for (index_t item = begin; item < end; item++) {
                rest = item;
                $locate_row
                #pragma unroll
                for (int k = 0; k < LANES; k++) {
                    const index_t i = first + column + k * GROUP + self;
                    $element
                    runs[k] = include$X(runs[k], value, item);
                }
            }
            local acc_t$X *own = accs + column + self;
            EACH_LANE(own[k * GROUP] = merge$X(own[k * GROUP], close_run$X(runs[k])))
        }
        #pragma unroll 1
        for (; column < width; column += GROUP) {
            const index_t i = first + column + self;
            run_t$X run = empty_run$X();
            for (index_t item = begin; item < end; item++) {
                rest = item;
                $locate_row
                if (column + self < width) {
                    $element
                    run = include$X(run, value, item);
                }
            }
            accs[column + self] = merge$X(accs[column + self], close_run$X(run));
        }
    }
    for (index_t column = self; column < width; column += GROUP) {
        const index_t output = (outer * args.length + first + column) * args.spacing + within;
        const acc_t$X acc$X = accs[column];
        const bool leads = true;
        $deliver
    }
}
