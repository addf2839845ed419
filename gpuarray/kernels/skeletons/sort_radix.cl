// Stable radix sort of dense rows: one pass for each byte of the keys, lowest first. Passes
// alternate between the results and the spares, so that the last one writes the results. Those
// for bytes in which no keys differ are skipped; `passes` has a bit for each of the others.
//
// A work-group owns one chunk of one row. If that is the whole row, one launch of `distribute`
// makes every pass. Otherwise each pass is `count`, then `distribute`, which finds the start of
// its elements from the counts of single chunks and from their sums over bands of BAND chunks.
// ORDER says whether positions move too, which takes much of the time to compile.
// SHARED words of local memory serve the counts, and then `place_chunk`.
// `sums` starts as zeros, and its first word collects `passes`.
//   $place_chunk   defines that function, which moves a chunk by one byte

#define EACH_DIGIT for (int digit = get_local_id(0); digit < RADIX; digit += GROUP)

// One pass over one row. A null pointer is not to be written, and null origins are 0, 1, 2...
typedef struct {
    const global bits_t *source;
    const global index_t *origins;
    global bits_t *target;
    global index_t *order;
    index_t begin, end;
    int byte;
} pass_t;

$place_chunk

// Leaves the count of each digit in shared[digit * COPIES]. For byte 0, adds to `passes`.
INLINE void count_chunk(
    const global bits_t *source, index_t begin, index_t end, int byte,
    local uint *shared, local uint *passes, const args_t args
) {
    const int self = get_local_id(0);
    for (int i = self; i < RADIX * COPIES; i += GROUP) shared[i] = 0;
    if (self == 0 && byte == 0) *passes = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    const key_t first = key_of(source[0], args);
    key_t differences = 0;
    index_t i = begin + self;
    #pragma unroll 1
    for (; i + 3 * GROUP < end; i += 4 * GROUP) {
        key_t keys[4];
        #pragma unroll
        for (int k = 0; k < 4; k++) keys[k] = key_of(source[i + k * GROUP], args);
        #pragma unroll
        for (int k = 0; k < 4; k++) {
            // Copies of each counter keep equal keys from waiting for one another.
            count_one(shared + digit_of(keys[k], byte) * COPIES + ((self + k) & (COPIES - 1)));
            differences |= keys[k] ^ first;
        }
    }
    #pragma unroll 1
    for (; i < end; i += GROUP) {
        const key_t key = key_of(source[i], args);
        count_one(shared + digit_of(key, byte) * COPIES);
        differences |= key ^ first;
    }
    if (byte == 0) {
        uint needed = 0;
        for (int b = 1; b < BYTES; b++) needed |= (digit_of(differences, b) != 0) << b;
        atomic_or(passes, needed);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_DIGIT {
        for (int c = 1; c < COPIES; c++) shared[digit * COPIES] += shared[digit * COPIES + c];
    }
}

INLINE bool writes_results(uint passes, int byte) {
    return popcount(passes >> byte) & 1;
}

// Where a row's first band is in `sums`.
INLINE long bands_of(long row, int byte, const args_t args) {
    return (1 + (row * BYTES + byte) * args.bands) * RADIX;
}

GROUP_KERNEL count(
    const global bits_t *input, const global bits_t *values, const global bits_t *spare_values,
    global uint *counts, global uint *sums, const args_t args
) {
    local uint shared[RADIX * COPIES], own_passes;
    const int byte = args.first_byte;
    const uint passes = byte == 0 ? 1 : sums[0];
    if (!(passes >> byte & 1)) return;
    const long row = get_group_id(0) / args.chunks, chunk = get_group_id(0) % args.chunks;
    const global bits_t *source =
        byte == 0 ? input + args.offset : writes_results(passes, byte) ? spare_values : values;
    const index_t begin = chunk * args.chunk, end = min(begin + args.chunk, args.length);
    count_chunk(source + row * args.length, begin, end, byte, shared, &own_passes, args);
    global uint *band = sums + bands_of(row, byte, args) + chunk / BAND * RADIX;
    EACH_DIGIT {
        const uint found = shared[digit * COPIES];
        counts[get_group_id(0) * RADIX + digit] = found;
        if (found) atomic_add(band + digit, found);
    }
    if (byte == 0 && get_local_id(0) == 0) atomic_or(sums, own_passes);
}

// Sets `next` to the row's count of each digit, and `earlier` to that of the chunks before.
INLINE void read_counts(
    const global uint *counts, const global uint *bands, int chunk,
    local index_t *next, private index_t *earlier, const args_t args
) {
    EACH_DIGIT {
        index_t total = 0, before = 0;
        #pragma unroll 8
        for (int band = 0; band < (int)args.bands; band++) {
            const uint found = bands[band * RADIX + digit];
            total += found;
            before += band < chunk / BAND ? found : 0;
        }
        #pragma unroll 8
        for (int c = chunk / BAND * BAND; c < chunk; c++) before += counts[c * RADIX + digit];
        next[digit] = total;
        earlier[digit / GROUP] = before;
    }
}

GROUP_KERNEL distribute(
    const global bits_t *input, global bits_t *values, global bits_t *spare_values,
    const global uint *counts, const global uint *sums,
    global index_t *order, global index_t *spare_order, const args_t args
) {
    local uint shared[SHARED] __attribute__((aligned(32))), own_passes;
    local index_t next[RADIX];  // where the chunk's next element with each digit goes
    const long row = get_group_id(0) / args.chunks, chunk = get_group_id(0) % args.chunks;
    const long start = row * args.length;
    pass_t pass;
    pass.begin = chunk * args.chunk;
    pass.end = min(pass.begin + args.chunk, args.length);
    uint passes = args.chunks == 1 ? 1 : sums[0];
    for (int byte = args.first_byte; byte <= args.last_byte; byte++) {
        if (!(passes >> byte & 1)) continue;
        pass.byte = byte;
        pass.source = start + (
            byte == 0 ? input + args.offset : writes_results(passes, byte) ? spare_values : values
        );
        index_t earlier[(RADIX + GROUP - 1) / GROUP];
        if (args.chunks == 1) {
            count_chunk(pass.source, pass.begin, pass.end, byte, shared, &own_passes, args);
            passes = own_passes;
            EACH_DIGIT {
                next[digit] = shared[digit * COPIES];
                earlier[digit / GROUP] = 0;
            }
        } else {
            const global uint *bands = sums + bands_of(row, byte, args);
            read_counts(counts + row * args.chunks * RADIX, bands, chunk, next, earlier, args);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) {
            index_t total = 0;
            #pragma unroll 16
            for (int digit = 0; digit < RADIX; digit++) {
                const index_t found = next[digit];
                next[digit] = total;
                total += found;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_DIGIT next[digit] += earlier[digit / GROUP];

        const bool results = writes_results(passes, byte), last = passes >> byte == 1;
        pass.target = last && !args.wants_values ? 0 : start + (results ? values : spare_values);
        pass.order = ORDER ? start + (results ? order : spare_order) : 0;
        pass.origins = ORDER && byte > 0 ? start + (results ? spare_order : order) : 0;
        place_chunk(pass, next, shared, args);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
