// Moves a chunk of a radix sort by one byte, for GPUs. Each tile is first sorted in local memory,
// so that neighbouring work-items write neighbouring elements. A warp of WARP members takes a run of
// the tile, in ITEMS turns. In each, the members find their peers, who have the same digit, and so
// each one's rank among the warp's elements with that digit. With PTX, NVIDIA's warps vote on that.

#define WARP (GROUP < 32 ? GROUP : 32)
#define WARPS (GROUP / WARP)
#define TILE (GROUP * ITEMS)
#define EACH_ITEM _Pragma("unroll") for (int k = 0; k < ITEMS; k++)
#define STRIPED (k * GROUP + self)
#define OWN (self / WARP * WARP * ITEMS + self % WARP + k * WARP)

#if PTX
#define MEET_WARP() asm volatile("bar.warp.sync -1;" ::: "memory")

INLINE uint peers_by_vote(uint digit) {
    uint peers = ~0u;
    #pragma unroll
    for (int bit = 0; bit < 8; bit++) {
        uint alike;
        asm volatile(
            "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
            : "=r"(alike) : "r"(digit & 1 << bit)
        );
        peers &= alike;
    }
    return peers;
}
#else
#define MEET_WARP() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// Counts the warp's digits. Each of a member's `digits` moves up 16 bits, above the number of equal
// ones before it. A mask has a bit for each peer; the last peer clears it again.
// Mesa's compiler crashes if a turn of this loop is a function of its own.
INLINE void rank_in_warp(private uint *digits, local ushort *counts, local uint *masks) {
    const uint own_bit = 1u << get_local_id(0) % WARP;
#if PTX
    #pragma unroll
#else
    #pragma unroll 1  // so many barriers in a row crash Intel's compiler for CPUs
#endif
    for (int k = 0; k < ITEMS; k++) {
        const uint digit = digits[k];
#if PTX
        const uint peers = peers_by_vote(digit);
#else
        atomic_xor(masks + digit, own_bit);
        MEET_WARP();
        const uint peers = masks[digit];
#endif
        const uint rank = counts[digit] + popcount(peers & (own_bit - 1));
        digits[k] = digit << 16 | rank;
        MEET_WARP();
        if (peers / 2 < own_bit) {  // the last peer
            counts[digit] = rank + 1;
            if (!PTX) atomic_xor(masks + digit, peers);
        }
        if (PTX) MEET_WARP();
        rejoin();
    }
}

// Turns each warp's count of a digit into the place of its first such element in the sorted tile.
// Then next[digit] + i is the place of the sorted tile's element i, and `ends` restores `next`.
INLINE void place_digits(
    local ushort *counts, local uint *totals, local index_t *next, private uint *ends
) {
    local uint *blocks = totals + RADIX;  // of 16 digits each
    EACH_DIGIT {
        uint total = 0;
        #pragma unroll
        for (int warp = 0; warp < WARPS; warp++) total += counts[warp * RADIX + digit];
        totals[digit] = ends[digit / GROUP] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int block = get_local_id(0); block < RADIX / 16; block += GROUP) {
        uint total = 0;
        #pragma unroll
        for (int digit = 16 * block; digit < 16 * block + 16; digit++) {
            const uint found = totals[digit];
            totals[digit] = total;
            total += found;
        }
        blocks[block] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_DIGIT {
        uint place = totals[digit];
        #pragma unroll
        for (int block = 0; block < RADIX / 16; block++) place += block < digit / 16 ? blocks[block] : 0;
        next[digit] -= place;
        ends[digit / GROUP] += place;
        #pragma unroll
        for (int warp = 0; warp < WARPS; warp++) {
            const uint found = counts[warp * RADIX + digit];
            counts[warp * RADIX + digit] = place;
            place += found;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Sends a work-item's `words` to their places in the sorted tile, 32 bits at a time, and takes its
// stripe of that.
INLINE void exchange(private ulong *words, int bytes, const private uint *places, local uint *tile) {
    const int self = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM tile[places[k] & 0xffff] = words[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM words[k] = upsample((uint)(words[k] >> 32), tile[STRIPED]);
    if (bytes <= 4) return;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM tile[places[k] & 0xffff] = words[k] >> 32;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM words[k] = upsample(tile[STRIPED], (uint)words[k]);
}

INLINE void place_chunk(pass_t pass, local index_t *next, local uint *tile, const args_t args) {
    const int self = get_local_id(0);
    local uint *masks = tile + WARPS * RADIX / 2;  // and later the digits' totals
    local ushort *counts = (local ushort *)tile, *own_counts = counts + self / WARP * RADIX;
    for (index_t first = pass.begin; first < pass.end; first += TILE) {
        const int size = min(pass.end - first, (index_t)TILE);
        ulong words[ITEMS];
        uint places[ITEMS], ends[(RADIX + GROUP - 1) / GROUP];  // a digit rides above each place
        EACH_ITEM words[k] = pass.source[first + min(OWN, size - 1)];
        for (int i = self; i < WARPS * RADIX * (PTX ? 1 : 3) / 2; i += GROUP) tile[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        // What lies past the end has the last digit, so it stays there.
        EACH_ITEM places[k] = digit_of(key_of(words[k], args), pass.byte) | (OWN >= size) * (RADIX - 1);
        rank_in_warp(places, own_counts, masks + self / WARP * RADIX);
        barrier(CLK_LOCAL_MEM_FENCE);
        place_digits(counts, masks, next, ends);
        EACH_ITEM places[k] += own_counts[places[k] >> 16];
        exchange(words, BYTES, places, tile);
        EACH_ITEM {
            const uint digit = digit_of(key_of(words[k], args), pass.byte);
            const index_t place = next[digit] + STRIPED;
            if ((pass.target != 0) & (STRIPED < size)) pass.target[place] = words[k];
            if (ORDER) places[k] = digit << 16 | (places[k] & 0xffff);
        }
        if (ORDER) {
            EACH_ITEM words[k] = first + min(OWN, size - 1);
            if (pass.origins) EACH_ITEM words[k] = pass.origins[(index_t)words[k]];
            exchange(words, sizeof(index_t), places, tile);
            EACH_ITEM {
                const index_t place = next[places[k] >> 16] + STRIPED;
                if (STRIPED < size) pass.order[place] = words[k];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_DIGIT next[digit] += ends[digit / GROUP];
        rejoin();
    }
}
