// As combine.cl, in any order, but each work-group gathers some places in local memory first.
// A slot there belongs to the first place that asks for it. That is likely to be a frequent one,
// for which all the device's work-items would otherwise queue.
//   $update, $update_slot   the functions of update.cl, for global and for local memory
//   $identity               what a slot starts as
//   $slot_bits              the base-2 logarithm of the number of slots

$update

$update_slot

#define SLOTS (1 << $slot_bits)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    global $V1 *target,
    const args_t args
) {
    local uint owners[SLOTS];
    local $V1 slots[SLOTS];
    #pragma unroll 1
    for (int slot = get_local_id(0); slot < SLOTS; slot += GROUP) {
        owners[slot] = UINT_MAX;
        slots[slot] = $identity;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const index_t begin = get_group_id(0) * args.tile;
    const index_t end = min(begin + args.tile, args.count);
    #pragma unroll 1
    for (index_t first = begin; first < end; first += BATCH * GROUP) {
        long places[BATCH];
        $V1 values[BATCH];
        load_batch(OPERANDS, first, end, places, values);
        #pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint key = places[k], slot = key * 0x9e3779b1u >> 32 - $slot_bits;
            bool cached = places[k] >= 0 && places[k] < UINT_MAX;
            if (cached) {
                const uint owner = atomic_cmpxchg(owners + slot, UINT_MAX, key);
                cached = owner == key || owner == UINT_MAX;
            }
            if (cached) update_local(slots + slot, values[k]);
            else if (places[k] >= 0) update_global(target + places[k], values[k]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll 1
    for (int slot = get_local_id(0); slot < SLOTS; slot += GROUP) {
        if (owners[slot] != UINT_MAX) update_global(target + owners[slot], slots[slot]);
    }
}
