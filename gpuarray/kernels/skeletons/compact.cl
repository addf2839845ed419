// Moves the values of the elements that a mask selects together, in order. `bits` is the mask as
// mask_bits.cl packs it, and `ends` counts the selected elements up to the end of each tile.
//   $tile   args.tile, a multiple of 32 * GROUP

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $V0 *target,
    const global uint *bits,
    const global long *ends,
    const args_t args
) {
    const index_t begin = get_group_id(0) * args.tile;
    const int words = (min(args.tile, args.count - begin) + 31) / 32;
    bits += begin / 32;
    if (begin > 0) target += ends[get_group_id(0) - 1];
#if GROUP == 1
    for (int word = 0; word < words; word++) {
        for (uint rest = bits[word]; rest != 0; rest &= rest - 1) {
            $V0 value;
            element(OPERANDS, begin + 32 * word + popcount(~rest & (rest - 1)), &value);
            *target++ = value;
        }
    }
#else
    // SHARE words of the mask for each work-item, and how many are selected up to the end of each.
#define SHARE ($tile / 32 / GROUP)
    local uint flags[SHARE * GROUP], totals[SHARE * GROUP];
    const int self = get_local_id(0), last = (self + 1) * SHARE - 1;
    uint total = 0;
    for (int word = self * SHARE; word <= last; word++) {
        const uint own = word < words ? bits[word] : 0;
        flags[word] = own;
        total += popcount(own);
    }
    totals[last] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll 1
    for (int distance = 1; distance < GROUP; distance *= 2) {
        if (self >= distance) total += totals[last - distance * SHARE];
        barrier(CLK_LOCAL_MEM_FENCE);
        totals[last] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#if SHARE > 1
    for (int word = last; word > self * SHARE; word--) {
        totals[word - 1] = total -= popcount(flags[word]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    // Neighbouring work-items take neighbouring elements, and load a batch before storing any.
    #pragma unroll 1
    for (int first = self; first < 32 * words; first += BATCH * GROUP) {
        uint onwards[BATCH];
        $V0 values[BATCH];
        #pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const int place = first + k * GROUP;
            onwards[k] = flags[place >> 5] >> (place & 31);
            if (onwards[k] & 1) element(OPERANDS, begin + place, &values[k]);
        }
        #pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const int word = (first + k * GROUP) >> 5;
            if (onwards[k] & 1) target[totals[word] - popcount(onwards[k])] = values[k];
        }
    }
#endif
}
