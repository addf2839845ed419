// Finds the elements whose key comes again later. `table` starts as zeros. It has args.slots
// slots, each for the last position so far of one key, plus 1; then a flag for each element.
// Keys are their own slots, from args.lowest, unless args.hashed. Then the slots are a power of
// two, at least twice the elements, and a key takes the next free one after its hash.

typedef struct {
    long count, slots, lowest, hashed;
} args_t;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void overwritten(const global long *keys, global uint *table, const args_t args) {
    const long end = min((long)(get_group_id(0) + 1) * TILE, args.count);
    for (long i = (long)get_group_id(0) * TILE + get_local_id(0); i < end; i += GROUP) {
        const long key = keys[i];
        const uint own = i + 1;
        long slot = key - args.lowest;
        if (args.hashed) {
            slot = mul_hi((ulong)key * 0x9e3779b97f4a7c15UL, (ulong)args.slots);
            uint holder;
            while ((holder = atomic_cmpxchg(&table[slot], 0, own)) && keys[holder - 1] != key) {
                slot = (slot + 1) & (args.slots - 1);
            }
            if (holder == 0) continue;
        }
        const uint loser = min(atomic_max(&table[slot], own), own);
        if (loser != 0) table[args.slots + loser - 1] = 1;
    }
}
