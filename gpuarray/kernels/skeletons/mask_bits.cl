// Packs a boolean expression into words of 32 bits, the first element in the lowest bit, and
// counts the true elements of each tile. With several tiles, `tile_ends` must follow.
// Neighbouring work-items read neighbouring elements, which meet in local memory.
//   $tile      args.tile, a multiple of 32
//   $listing   1 to write their positions too; there is then one tile

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global uint *bits,
    global long *counts,
#if $listing
    global int *positions,
#endif
    const args_t args
) {
    local uint quads[$tile / 4];
    local uint count;
    local uchar *flags = (local uchar *)quads;
    const index_t begin = get_group_id(0) * args.tile;
    const index_t size = min(args.tile, args.count - begin);
    const index_t self = get_local_id(0);
    if (self == 0) count = 0;
    index_t first = 0;
    #pragma unroll 1
    for (; first + BATCH * GROUP <= size; first += BATCH * GROUP) {
        uchar found[BATCH];
        #pragma unroll
        for (int k = 0; k < BATCH; k++) {
            element(OPERANDS, begin + first + k * GROUP + self, &found[k]);
        }
        #pragma unroll
        for (int k = 0; k < BATCH; k++) flags[first + k * GROUP + self] = found[k];
    }
    #pragma unroll 1
    for (index_t place = first + self; place < (size + 31) / 32 * 32; place += GROUP) {
        uchar found = 0;
        if (place < size) element(OPERANDS, begin + place, &found);
        flags[place] = found;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint own = 0;
#if $listing
    local uint words[$tile / 32];
#endif
    #pragma unroll 1
    for (index_t word = self; word * 32 < size; word += GROUP) {
        uint packed = 0;
        #pragma unroll
        for (int k = 0; k < 8; k++) {
            // The product gathers the lowest bits of four bytes at bit 24.
            packed |= (quads[word * 8 + k] * 0x01020408u >> 24) << 4 * k;
        }
        bits[begin / 32 + word] = packed;
#if $listing
        words[word] = packed;
#endif
        own += popcount(packed);
    }
    atomic_add(&count, own);
    barrier(CLK_LOCAL_MEM_FENCE);
#if $listing
    #pragma unroll 1
    for (index_t word = self; word * 32 < size; word += GROUP) {
        uint rest = words[word];
        global int *next = positions;
        #pragma unroll 1
        for (index_t earlier = 0; rest != 0 && earlier < word; earlier++) {
            next += popcount(words[earlier]);
        }
        #pragma unroll 1
        for (; rest != 0; rest &= rest - 1) *next++ = 32 * word + popcount(~rest & (rest - 1));
    }
#endif
    if (self == 0) counts[get_group_id(0)] = count;
}

#if !$listing
typedef struct {
    long tiles;
} ends_t;

// One work-group turns the tiles' counts into running totals. Each work-item takes a stretch.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void tile_ends(global uint *bits, global long *counts, const ends_t args) {
    local long totals[GROUP];
    const int self = get_local_id(0);
    const long share = (args.tiles + GROUP - 1) / GROUP;
    const long begin = self * share, end = min(begin + share, args.tiles);
    long total = 0;
    #pragma unroll 4
    for (long tile = begin; tile < end; tile++) total += counts[tile];
    totals[self] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = 0;
    #pragma unroll 4
    for (int earlier = 0; earlier < self; earlier++) total += totals[earlier];
    #pragma unroll 4
    for (long tile = begin; tile < end; tile++) counts[tile] = total += counts[tile];
}
#endif
