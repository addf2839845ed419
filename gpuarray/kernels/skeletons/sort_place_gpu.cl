// Moves a chunk of a radix sort by one byte, for GPUs. Each tile is first sorted in local memory,
// so that neighbouring work-items write neighbouring elements. What is sorted there is a tag for
// each element: its digit above its position in the tile. GROUP is at least 8. ITEMS is odd, to
// spread the work-items' runs over the banks, and below 16, so that 4 bits hold a count.

#if ITEMS < 10 || ITEMS > 15
#error "a tile must hold scan_table's words, and 4 bits a work-item's count"
#endif
#define TILE (GROUP * ITEMS)
#define EACH_ITEM _Pragma("unroll") for (int k = 0; k < ITEMS; k++)
#define STRIPED (k * GROUP + (int)get_local_id(0))

INLINE uint8 sums_before(uint8 v) {
    const uint two = v.s0 + v.s1, four = two + v.s2 + v.s3, six = four + v.s4 + v.s5;
    return (uint8)(0, v.s0, two, two + v.s2, four, four + v.s4, six, six + v.s6);
}

// Replaces each of the 8 * GROUP pairs of 16-bit counts by the sum of those before it, where all
// the low halves come before the high ones. The words after the table are scratch.
INLINE void scan_table(local uint *table) {
    const int self = get_local_id(0);
    local uint *totals = table + 8 * GROUP, *top = totals + GROUP;
    const uint8 own = ((local uint8 *)table)[self], before = sums_before(own);
    totals[self] = before.s7 + own.s7;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (self < GROUP / 8) {
        const uint8 eight = ((local uint8 *)totals)[self], sums = sums_before(eight);
        ((local uint8 *)totals)[self] = sums;
        top[self] = sums.s7 + eight.s7;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (self == 0) {
        uint total = 0;
        #pragma unroll
        for (int i = 0; i < GROUP / 8; i++) {
            const uint found = top[i];
            top[i] = total;
            total += found;
        }
        top[GROUP / 8] = total << 16;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ((local uint8 *)table)[self] = before + (totals[self] + top[self / 8] + top[GROUP / 8]);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A stable sort of the tile's tags by the 4 bits at `shift`.
INLINE void sort_tags(local uint *tile, int shift) {
    const int self = get_local_id(0);
    uint tags[ITEMS], places[ITEMS];
    ulong counts = 0;  // of the work-item's own tags, 4 bits for each value
    EACH_ITEM {
        tags[k] = tile[self * ITEMS + k];
        const uint field = 4 * (tags[k] >> shift & 15);
        places[k] = (uint)(counts >> field) & 15;
        counts += (ulong)1 << field;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (int j = 0; j < 8; j++) {
        const uint low = (uint)counts >> 4 * j & 15, high = (uint)(counts >> 32) >> 4 * j & 15;
        tile[j * GROUP + self] = high << 16 | low;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    scan_table(tile);
    EACH_ITEM {
        const uint pair = tile[(tags[k] >> shift & 7) * GROUP + self];
        places[k] += tags[k] >> shift & 8 ? pair >> 16 : pair & 0xffff;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM tile[places[k]] = tags[k];
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Puts the tile's `words` in the order of the tags, 32 bits at a time.
INLINE void permute(private ulong *words, int bytes, const private uint *tags, local uint *tile) {
    EACH_ITEM tile[STRIPED] = words[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM words[k] = upsample((uint)(words[k] >> 32), tile[tags[k] & 0xffff]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (bytes <= 4) return;
    EACH_ITEM tile[STRIPED] = words[k] >> 32;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM words[k] = upsample(tile[tags[k] & 0xffff], (uint)words[k]);
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void place_chunk(pass_t pass, local index_t *next, local uint *tile, const args_t args) {
    for (index_t first = pass.begin; first < pass.end; first += TILE) {
        const int size = min(pass.end - first, (index_t)TILE);
        ulong words[ITEMS];
        EACH_ITEM words[k] = pass.source[first + min(STRIPED, size - 1)];
        EACH_ITEM {
            // What lies past the end has the last digit, so it stays there.
            const uint digit = digit_of(key_of(words[k], args), pass.byte);
            tile[STRIPED] = (STRIPED < size ? digit : RADIX - 1) << 16 | STRIPED;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        sort_tags(tile, 16);
        sort_tags(tile, 20);

        // For the length of this tile, next[digit] + i is the place of its sorted element i.
        uint tags[ITEMS], ends = 0;
        EACH_ITEM {
            tags[k] = tile[STRIPED];
            const uint digit = tags[k] >> 16;
            if (STRIPED > 0 && tile[STRIPED - 1] >> 16 != digit) next[digit] -= STRIPED;
            ends |= (STRIPED == TILE - 1 || tile[STRIPED + 1] >> 16 != digit) << k;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        permute(words, BYTES, tags, tile);
        EACH_ITEM {
            if (pass.target && STRIPED < size) pass.target[next[tags[k] >> 16] + STRIPED] = words[k];
        }
        if (pass.origins) {
            EACH_ITEM words[k] = pass.origins[first + min(STRIPED, size - 1)];
            permute(words, sizeof(index_t), tags, tile);
        }
        if (pass.order) {
            EACH_ITEM {
                const index_t origin = pass.origins ? words[k] : first + (tags[k] & 0xffff);
                if (STRIPED < size) pass.order[next[tags[k] >> 16] + STRIPED] = origin;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_ITEM {
            if (ends >> k & 1) next[tags[k] >> 16] += STRIPED + 1;
        }
        rejoin();
    }
}
