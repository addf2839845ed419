// Packs a boolean expression into words of 32 bits, the first element in the lowest bit, and
// counts the true elements of each tile.
// Neighbouring work-items read neighbouring elements, which meet in local memory.
//   $tile      args.tile, a multiple of 32
//   $listing   1 to write their positions too; there is then one tile, of 32 * GROUP elements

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
    uint own = 0, packed = 0;
    for (index_t word = self; word * 32 < size; word += GROUP) {
        packed = 0;
        #pragma unroll
        for (int k = 0; k < 8; k++) {
            // The product gathers the lowest bits of four bytes at bit 24.
            packed |= (quads[word * 8 + k] * 0x01020408u >> 24) << 4 * k;
        }
        bits[begin / 32 + word] = packed;
        own += popcount(packed);
    }
    atomic_add(&count, own);
#if $listing
    local uint sizes[GROUP];
    sizes[self] = own;
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
#if $listing
    for (index_t word = 0; packed != 0 && word < self; word++) positions += sizes[word];
    for (; packed != 0; packed &= packed - 1) {
        *positions++ = 32 * self + popcount(~packed & (packed - 1));
    }
#endif
    if (self == 0) counts[get_group_id(0)] = count;
}
