// Reduction for CPUs, across columns or short rows. Each work-group reduces one part of a strip
// of GROUP * LANES neighbouring outputs, and these are the SIMD lanes. The inner axis, of
// args.length, is the last one that is kept. Operands may have any strides.
//   $locate_output   splits `rest` into the coordinates of the other kept axes
//   $locate_row      splits `rest` into the reduced coordinates, and moves the pointers
//   $element         the value of element i

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $Result *result,
    global acc_t *partials,
    const args_t args
) {
    const index_t split = get_group_id(0) / args.batches;
    const index_t batch = get_group_id(0) - split * args.batches;
    const index_t line = batch / args.strips;
    const index_t first = (batch - line * args.strips) * (GROUP * LANES);
    const int lanes = min((index_t)LANES, (args.length - first + GROUP - 1) / GROUP);
    const index_t end = min((split + 1) * args.chunk, args.items);
    index_t rest = line;
    $locate_output
    acc_t accs[LANES], runs[LANES];
    for (int k = 0; k < lanes; k++) accs[k] = identity();
    for (index_t begin = split * args.chunk; begin < end; begin += RUN) {
        for (int k = 0; k < lanes; k++) runs[k] = identity();
        for (index_t item = begin; item < min(begin + RUN, end); item++) {
            rest = item;
            $locate_row
            for (int k = 0; k < lanes; k++) {
                const index_t i = first + k * GROUP + get_local_id(0);
                if (GROUP == 1 || i < args.length) runs[k] = include(runs[k], $element, item);
            }
        }
        for (int k = 0; k < lanes; k++) accs[k] = merge(accs[k], runs[k]);
    }
    for (int k = 0; k < lanes; k++) {
        const index_t i = first + k * GROUP + get_local_id(0);
        if (i < args.length) {
            deliver(accs[k], result, partials, line * args.length + i, split, args.splits);
        }
    }
}
