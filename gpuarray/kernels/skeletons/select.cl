// Radix selection: the elements that would have args.targets given ranks in each sorted row. The
// rows are dense. Each pass learns one more byte of the wanted keys, highest first: `tally` counts
// the next digit of the keys that share a target's prefix, and `narrow` picks the digit.
//
// A work-group of `tally` owns one chunk of one row. Once few of its keys still match, it copies
// them to its part of `survivors`, and reads only those from then on. `counts` starts as zeros.

typedef struct {
    ulong prefix;  // the key's bytes above args.byte
    long rank;  // among the keys with that prefix
} target_t;

// Where a row's targets are in `targets` before a pass, and their histograms in `counts`.
INLINE long first_target(long row, int byte, const args_t args) {
    return (row * BYTES + byte) * args.targets;
}

INLINE key_t prefix_of(const global target_t *targets, int target, const args_t args) {
    return args.byte == BYTES - 1 ? 0 : targets[target].prefix;
}

// Targets with one prefix share the histogram of the first.
INLINE int first_alike(const global target_t *targets, int target, const args_t args) {
    int first = 0;
    #pragma unroll 1
    while (prefix_of(targets, first, args) != prefix_of(targets, target, args)) first++;
    return first;
}

GROUP_KERNEL tally(
    const global bits_t *input, const global target_t *targets, global uint *counts,
    global bits_t *survivors, global int *survivor_counts, const args_t args
) {
    local uint histograms[MOST_TARGETS * RADIX], found, slots;
    local uint slots_by_digit[RADIX];  // a bit for each slot whose prefix ends with the digit
    local key_t prefixes[MOST_TARGETS];
    local int owners[MOST_TARGETS];
    const int self = get_local_id(0), byte = args.byte;
    const long group = get_group_id(0), row = group / args.chunks;
    const long begin = group % args.chunks * args.chunk;
    const int kept = byte == BYTES - 1 ? -1 : survivor_counts[group];
    global bits_t *own_survivors = survivors + group * args.capacity;
    const global bits_t *source =
        kept < 0 ? input + args.offset + row * args.length + begin : own_survivors;
    const int size = kept < 0 ? min(args.chunk, args.length - begin) : kept;
    const bool keeping = kept < 0 && byte > 0 && byte < BYTES - 1;
    targets += first_target(row, byte, args);
    counts += first_target(row, byte, args) * RADIX;

    #pragma unroll 1
    for (int i = self; i < MOST_TARGETS * RADIX; i += GROUP) histograms[i] = 0;
    for (int i = self; i < RADIX; i += GROUP) slots_by_digit[i] = 0;
    if (self == 0) found = slots = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    #pragma unroll 1
    for (int target = self; target < args.targets; target += GROUP) {
        if (first_alike(targets, target, args) != target) continue;
        const uint slot = atomic_inc(&slots);
        owners[slot] = target;
        prefixes[slot] = prefix_of(targets, target, args);
        atomic_or(slots_by_digit + digit_of(prefixes[slot], 0), 1 << slot);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Copies of each counter keep equal keys from waiting for one another.
    const int copies = 1 << 31 - clz(MOST_TARGETS / slots);
    bool has_room = keeping;
    #pragma unroll 1
    for (int first = self; first < size; first += 4 * GROUP) {
        bits_t batch[4];
        #pragma unroll
        for (int k = 0; k < 4; k++) batch[k] = source[min(first + k * GROUP, size - 1)];
        #pragma unroll
        for (int k = 0; k < 4; k++) {
            const key_t key = key_of(batch[k], args), prefix = key >> 8 * byte >> 8;
            uint possible = first + k * GROUP < size ? slots_by_digit[digit_of(prefix, 0)] : 0;
            while (possible) {
                const int slot = 31 - clz(possible);
                possible ^= 1 << slot;
                if (prefixes[slot] != prefix) continue;
                const int counter = slot * RADIX + digit_of(key, byte);
                count_one(histograms + counter * copies + ((self + k) & (copies - 1)));
                if (has_room) {
                    const uint place = count_one(&found);
                    has_room = place < args.capacity;
                    if (has_room) own_survivors[place] = batch[k];
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    #pragma unroll 1
    for (int counter = self; counter < slots * RADIX; counter += GROUP) {
        uint total = 0;
        #pragma unroll 1
        for (int c = 0; c < copies; c++) total += histograms[counter * copies + c];
        if (total) atomic_add(counts + owners[counter / RADIX] * RADIX + counter % RADIX, total);
    }
    if (self == 0 && kept < 0) {
        survivor_counts[group] = keeping && found <= args.capacity ? (int)found : -1;
    }
}

// An element with this key. Either zero may stand for the other, and any NaN for another.
INLINE bits_t element_of(key_t key, const args_t args) {
    if (!args.infinity) return key ^ (bits_t)args.flip;
    return key < SIGN ? SIGN | (SIGN - key) : key - SIGN;
}

// A work-group for each target of each row.
GROUP_KERNEL narrow(
    const global long *ranks, global target_t *targets, const global uint *counts,
    global bits_t *values, const args_t args
) {
    local uint histogram[RADIX];
    const int byte = args.byte, target = get_group_id(0) % args.targets;
    const long row = get_group_id(0) / args.targets, first = first_target(row, byte, args);
    counts += (first + first_alike(targets + first, target, args)) * RADIX;
    for (int i = get_local_id(0); i < RADIX; i += GROUP) histogram[i] = counts[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) return;

    const uint rank = byte == BYTES - 1 ? ranks[get_group_id(0)] : targets[first + target].rank;
    uint digit = 0, passed = 0, total = 0;
    #pragma unroll 15
    for (int i = 0; i < RADIX - 1; i++) {
        total += histogram[i];
        digit += total <= rank;
        passed = total <= rank ? total : passed;
    }
    const target_t next = {prefix_of(targets + first, target, args) << 8 | digit, rank - passed};
    if (byte > 0) {
        targets[first_target(row, byte - 1, args) + target] = next;
    } else {
        values[get_group_id(0)] = element_of(next.prefix, args);
    }
}
