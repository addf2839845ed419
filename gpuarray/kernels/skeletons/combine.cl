// Updates `target` at each element's place with its value, unless the place is negative.
// One work-item takes its elements in order. `target` overlaps none of the inputs.
//   $update   the function of update.cl
//   $Target   the C type that it updates

$update

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $Target *target,
    const args_t args
) {
    const index_t begin = get_group_id(0) * args.tile;
    const index_t end = min(begin + args.tile, args.count);
    for (index_t first = begin; first < end; first += BATCH * GROUP) {
        long places[BATCH];
        $V1 values[BATCH];
        load_batch(OPERANDS, first, end, places, values);
        #pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (places[k] >= 0) update_global(target + places[k], values[k]);
        }
    }
}
