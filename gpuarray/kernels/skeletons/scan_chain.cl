// For a scan in one pass, in which each work-group takes one tile and needs the total of all
// earlier ones. Totals are published in a tree of LEVELS levels: a tile's own at level 0, and that
// of each FAN siblings one level up, by the last of them. A tile merges its earlier siblings at
// every level, always in the same order, so the result doesn't depend on timing.
//
// Tiles are handed out by a counter, so a work-group waits only for some that have started. The
// device must let those finish, and must load and store a volatile ulong whole and past its
// caches. Each holds 32 bits of a total and a mark, so that nothing needs a fence.
// `board` starts as zeros: the counter, then args.splits slots for level 0, then the other levels.

#define FAN (1 << FAN_BITS)
#define PIECES ((int)(sizeof(acc_t) + 3) / 4)

typedef union {
    acc_t acc;
    uint piece[PIECES];
} pieces_t;

INLINE volatile global ulong *slot_of(global ulong *board, int tiles, int level, int index) {
    for (int lower = 0; lower < level; lower++) index += tiles >> lower * FAN_BITS;
    return board + 1 + (long)index * PIECES;
}

INLINE void publish(volatile global ulong *slot, acc_t acc) {
    pieces_t parts;
    parts.acc = acc;
    #pragma unroll
    for (int k = 0; k < PIECES; k++) slot[k] = upsample(1u, parts.piece[k]);
}

INLINE acc_t await(volatile global ulong *slot) {
    pieces_t parts;
    uint marked;
    do {
        marked = 1;
        #pragma unroll
        for (int k = 0; k < PIECES; k++) {
            const ulong word = slot[k];
            parts.piece[k] = word;
            marked &= word >> 32;
        }
    } while (!marked);
    return parts.acc;
}

INLINE acc_t merge_all(const local acc_t *accs, int count) {
    acc_t acc = identity();
    #pragma unroll 4
    for (int k = 0; k < count; k++) acc = merge(acc, accs[k]);
    return acc;
}

// Publishes the tile's total, and leaves that of its earlier siblings at each level in `found`,
// which holds GROUP values.
INLINE void look_back(acc_t own, global ulong *board, int tiles, int tile, local acc_t *found) {
    const int self = get_local_id(0);
    const int level = self >> FAN_BITS;
    const int index = level < LEVELS ? tile >> level * FAN_BITS : 0;
    const int earlier = index % FAN;
    const int sibling = self % FAN;
    if (self == 0) publish(slot_of(board, tiles, 0, tile), own);
    // The levels that this tile completes come first: if their totals waited for higher levels,
    // every tile would wait for the one before.
    const int completed = min(popcount(tile & ~(tile + 1)) / FAN_BITS, LEVELS - 1);
    for (int stage = 0; stage <= completed; stage++) {
        if (min(level, completed) == stage && sibling < earlier) {
            found[self] = await(slot_of(board, tiles, level, index - earlier + sibling));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (self == 0 && stage < completed) {
            own = merge(merge_all(found + stage * FAN, FAN - 1), own);
            publish(slot_of(board, tiles, stage + 1, tile >> (stage + 1) * FAN_BITS), own);
        }
        rejoin();
    }
    if (sibling == 0) found[self + FAN - 1] = merge_all(found + self, earlier);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A running value within the tile, as one of the line. The levels come in the order in which their
// totals were formed.
INLINE acc_t after_earlier_tiles(acc_t acc, const local acc_t *found) {
    #pragma unroll
    for (int level = 1; level <= LEVELS; level++) acc = merge(found[level * FAN - 1], acc);
    return acc;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void clear(global $Result *result, global ulong *board, const carry_t args) {
    if (get_global_id(0) < args.splits) board[get_global_id(0)] = 0;
}
