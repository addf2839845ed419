// Element-wise kernel for CPUs: each work-group walks one chunk of each of args.batch rows.
// With GROUP > 1 the work-items are the SIMD lanes; with GROUP == 1 the loop is vectorised.
// Operands may have any strides. An output may be an input, element for element, but overlaps
// nothing otherwise.
//   $edges             map_edges_first.cl, if the kernel has any
//   $locate_row        splits `rest` into the row's coordinates, and moves the pointers
//   $compute_element   element i

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    const args_t args
) {
    index_t group = get_group_id(0);
    $edges
    const index_t batch = group / args.chunks;
    const index_t begin = group % args.chunks * args.chunk;
    const index_t end = min(begin + args.chunk, args.length);
    const index_t last_row = min((batch + 1) * args.batch, args.rows);
    for (index_t row = batch * args.batch; row < last_row; row++) {
        index_t rest = row;
        $locate_row
#if GROUP == 1
        #pragma clang loop vectorize(assume_safety)
        for (index_t i = begin; i < end; i++) {
            $compute_element
        }
#else
        index_t first = begin;
        for (; first + GROUP <= end; first += GROUP) {
            const index_t i = first + get_local_id(0);
            $compute_element
        }
        const index_t i = first + get_local_id(0);
        if (i < end) {
            $compute_element
        }
#endif
    }
}
