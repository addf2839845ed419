// Stable sort of short rows, for GPUs. A work-group merges args.batch whole rows in local memory.
// An element stays with its work-item, which finds its place in each merged run by a search of
// the run's other half. The arrays are dense, of shape (outer, args.length, args.inner).

// Searches probe at powers of two, which would all fall in one bank.
#define PADDED(i) ((i) + ((i) >> 5))

GROUP_KERNEL sort_short(
    const global bits_t *input, global bits_t *values, global index_t *order, const args_t args
) {
    local key_t keys[PADDED(GROUP * ITEMS)];
    const int length = args.length, batch = args.batch;
    const index_t inner = args.inner;
    bits_t bits[ITEMS];
    index_t start[ITEMS];
    int local_start[ITEMS], origin[ITEMS], place[ITEMS];
    #pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        // Neighbouring work-items take neighbours in memory.
        const int element = k * GROUP + get_local_id(0);
        const int slow = divide_index(element, args.run_multiplier, args.run_shift);
        const int fast = element - slow * (int)args.run;
        const int member = inner == 1 ? slow : fast, i = inner == 1 ? fast : slow;
        const index_t row = (index_t)get_group_id(0) * batch + member;
        const index_t outer = divide_index(row, args.inner_multiplier, args.inner_shift);
        const bool present = element < batch * length && row < args.rows;
        start[k] = present ? row + outer * inner * (length - 1) : 0;
        local_start[k] = member * length;
        origin[k] = place[k] = present ? i : -1;
        bits[k] = present ? input[args.offset + start[k] + i * inner] : 0;
    }
    for (int width = 1; width < length; width *= 2) {
        #pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            if (origin[k] >= 0) keys[PADDED(local_start[k] + place[k])] = key_of(bits[k], args);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            const key_t key = key_of(bits[k], args);
            const int other = (place[k] ^ width) & -width;
            const int size = origin[k] >= 0 ? min(length - other, width) : 0;
            const bool after_equals = place[k] & width;
            int found = 0;
            for (int step = width; step > 0; step /= 2) {
                if (found + step <= size) {
                    const key_t met = keys[PADDED(local_start[k] + other + found + step - 1)];
                    if (met < key || (after_equals && met == key)) found += step;
                }
            }
            place[k] = (place[k] & ~width) + found;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    #pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        if (origin[k] < 0) continue;
        if (args.wants_values) values[start[k] + place[k] * inner] = bits[k];
        if (args.wants_order) order[start[k] + place[k] * inner] = origin[k];
    }
}
