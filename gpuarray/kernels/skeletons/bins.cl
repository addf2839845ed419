// Each work-group combines its elements' values into a row of args.bins bins in `rows`.
// An element's place is its bin, or negative. On a GPU the bins are gathered in local memory, in
// 2^args.copy_bits interleaved copies, so that neighbouring work-items don't contend.
//   $update     the function of update.cl
//   $Row        the C type of `rows`, which is $V1 unless the bins are in local memory
//   $identity   what a bin starts as
//   $room       bins that local memory holds, or 0 if a work-group has one work-item

$update

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $Row *rows,
    const args_t args
) {
    global $Row *row = rows + get_group_id(0) * args.bins;
    const index_t self = get_local_id(0);
    const index_t copies = 1 << args.copy_bits;
#if $room
    local $V1 bins[$room];
#else
    global $V1 *bins = row;
#endif
    #pragma unroll 1
    for (index_t bin = self; bin < args.bins * copies; bin += GROUP) bins[bin] = $identity;
#if $room
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    const index_t begin = get_group_id(0) * args.tile;
    const index_t end = min(begin + args.tile, args.count);
    #pragma unroll 1
    for (index_t first = begin; first < end; first += BATCH * GROUP) {
        long places[BATCH];
        $V1 values[BATCH];
        load_batch(OPERANDS, first, end, places, values);
        #pragma unroll
        for (int k = 0; k < BATCH; k++) {
#if $room
            const index_t bin = places[k] * copies + (self & (copies - 1));
            if (places[k] >= 0) update_local(bins + bin, values[k]);
#else
            if (places[k] >= 0) update_global(bins + places[k], values[k]);
#endif
        }
    }
#if $room
    barrier(CLK_LOCAL_MEM_FENCE);
    // Few bins have many copies, so first a team for each bin merges those into one per member.
    index_t team = 1;
    #pragma unroll 1
    while (team * team < copies && 2 * team * args.bins <= GROUP) team *= 2;
    if (team > 1 && self < team * args.bins) {
        local $V1 *own = bins + self / team * copies + self % team;
        $V1 total = *own;
        #pragma unroll 1
        for (index_t copy = team; copy < copies; copy += team) total = combined(total, own[copy]);
        *own = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const index_t left = team > 1 ? team : copies;
    #pragma unroll 1
    for (index_t bin = self; bin < args.bins; bin += GROUP) {
        $V1 total = $identity;
        // Each starts at another copy, and so in another bank.
        #pragma unroll 1
        for (index_t copy = bin; copy < bin + left; copy++) {
            total = combined(total, bins[bin * copies + (copy & (left - 1))]);
        }
        row[bin] = total;
    }
#endif
}
