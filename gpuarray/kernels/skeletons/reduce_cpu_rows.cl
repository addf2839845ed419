// Reduction for CPUs, along rows. Each work-group reduces one part of one output, in blocks of
// RUN * GROUP * LANES elements of a row. Its work-items and their LANES accumulators are the
// SIMD lanes. Operands may have any strides.
//   $locate_output   splits `rest` into the output's coordinates
//   $locate_row      splits `rest` into `pack` (the block), `row` and its coordinates, and
//                    moves the pointers
//   $element         the value of element i

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $Result *result,
    global acc_t *partials,
    const args_t args
) {
    local acc_t shared[GROUP];
    const index_t output = get_group_id(0) / args.splits;
    const index_t split = get_group_id(0) - output * args.splits;
    index_t rest = output;
    $locate_output
    const index_t last_item = min((split + 1) * args.chunk, args.items);
    acc_t accs[LANES];
    #pragma unroll
    for (int k = 0; k < LANES; k++) accs[k] = identity();
    for (index_t item = split * args.chunk; item < last_item; item++) {
        rest = item;
        $locate_row
        index_t first = pack * (RUN * GROUP * LANES);
        const index_t end = min(first + RUN * GROUP * LANES, args.length);
        run_t runs[LANES];
        #pragma unroll
        for (int k = 0; k < LANES; k++) runs[k] = empty_run();
        for (; first + GROUP * LANES <= end; first += GROUP * LANES) {
            #pragma unroll
            for (int k = 0; k < LANES; k++) {
                const index_t i = first + k * GROUP + get_local_id(0);
                runs[k] = include(runs[k], $element, row * args.length + i);
            }
        }
        #pragma unroll 1
        for (; first < end; first += GROUP) {
            const index_t i = first + get_local_id(0);
            if (i < end) runs[0] = include(runs[0], $element, row * args.length + i);
        }
        #pragma unroll
        for (int k = 0; k < LANES; k++) accs[k] = merge(accs[k], close_run(runs[k]));
    }
    acc_t acc = accs[0];
    #pragma unroll
    for (int k = 1; k < LANES; k++) acc = merge(acc, accs[k]);
#if GROUP > 1
    shared[get_local_id(0)] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) return;
    for (int other = 1; other < GROUP; other++) acc = merge(acc, shared[other]);
#endif
    deliver(acc, result, partials, output, split, args);
}
