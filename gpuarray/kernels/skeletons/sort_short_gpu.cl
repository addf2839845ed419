// Stable sort of short rows, for GPUs. A work-group merges args.batch whole rows in local memory.
// An element stays with its work-item, which finds its place in each merged run by a search of
// the run's other half. The arrays are dense, of shape (outer, args.length, args.inner).

// Searches probe at powers of two, which would all fall in one bank.
#define PADDED(i) ((i) + ((i) >> 5))
#define EACH_ITEM _Pragma("unroll") for (int k = 0; k < ITEMS; k++)

GROUP_KERNEL sort_short(
    const global bits_t *input, global bits_t *values, global index_t *order, const args_t args
) {
    local key_t keys[PADDED(GROUP * ITEMS)];
    const int length = args.length, batch = args.batch;
    const index_t inner = args.inner;
    key_t own[ITEMS];
    index_t start[ITEMS];
    int local_start[ITEMS], origin[ITEMS], place[ITEMS];
    EACH_ITEM {
        // Neighbouring work-items take neighbours in memory.
        const int element = k * GROUP + get_local_id(0);
        const int slow = divide_index(element, args.run_multiplier, args.run_shift);
        const int fast = element - slow * (int)args.run;
        const int member = inner == 1 ? slow : fast, i = inner == 1 ? fast : slow;
        const index_t row = (index_t)get_group_id(0) * batch + member;
        const index_t outer = divide_index(row, args.inner_multiplier, args.inner_shift);
        const bool present = element < batch * length && row < args.rows;
        start[k] = present ? row + outer * inner * (length - 1) : 0;
        local_start[k] = present ? member * length : 0;
        origin[k] = present ? i : -1;
        place[k] = present ? i : 0;
        own[k] = key_of(input[args.offset + start[k] + place[k] * inner], args);
    }
    #pragma unroll 1
    for (int width = 1; width < length; width *= 2) {
        EACH_ITEM {
            if (origin[k] >= 0) keys[PADDED(local_start[k] + place[k])] = own[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // The searches advance together and don't branch, so that their loads overlap.
        int passed[ITEMS];  // the row's elements before the other half, and those found in it
        EACH_ITEM passed[k] = (place[k] ^ width) & -width;
        #pragma unroll 1
        for (int step = width; step > 0; step /= 2) {
            EACH_ITEM {
                const int probe = passed[k] + step - 1;
                const key_t met = keys[PADDED(local_start[k] + min(probe, length - 1))];
                const bool inside = (probe < length) & (((probe ^ place[k]) & width) != 0);
                const bool precedes = place[k] & width ? met <= own[k] : met < own[k];
                passed[k] += inside & precedes ? step : 0;
            }
        }
        EACH_ITEM place[k] = (place[k] & ~width) + passed[k] - ((place[k] ^ width) & -width);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH_ITEM {
        if (origin[k] < 0) continue;
        const index_t target = start[k] + place[k] * inner;
        if (args.wants_values) values[target] = input[args.offset + start[k] + origin[k] * inner];
        if (args.wants_order) order[target] = origin[k];
    }
}
