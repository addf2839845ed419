// A general kernel: one work-group steps through instructions that are its arguments. core/batch.py
// writes them. An instruction has these 32-bit words:
//   a header, with the fields that `FIELD` takes apart below;
//   for each axis: the inner one's length, then the number of rows, then the outer axes' sizes from
//   the inside, without the last;
//   `span` words for the target and for each operand: see `place_t`.
// A value is held in 64 bits, or twice that if WIDE. Integers are extended to 64 bits when they are
// loaded and cut when they are stored, and float16 can be widened, so few cases serve all dtypes.
//   $operations   switches that give y from x1, x2 and so on
//   $vectors      general_vectors.cl or general_packs.cl for each real type, which $in_vectors calls
//   $starts       cases that reduce the elements of one member of a team into slots[slot]
//   $merges       cases that merge slots[slot + distance] into slots[slot]
//   $results      cases that give y from slots[slot]

// Without `min`, a switch on a field has so few bits that Oclgrind takes the wrong case.
#define FIELD(word, first, bits) min((word) >> (first) & ((1 << (bits)) - 1), 1 << (bits))
#define ROLLED _Pragma("unroll 1")  // which builds sooner
#define JOINED(low, high) ((ulong)(uint)(low) | (ulong)(uint)(high) << 32)

typedef struct {
    int words[WORDS];
} args_t;

typedef struct {
    ulong low, high;
} value_t;

// In an instruction: the kind in bits 0 to 7, the buffer in 8 to 15 and the offset's top in 16 to
// 31; the rest of the offset; a step for each axis, from the inside. A constant's bytes follow its kind.
typedef struct {
    global uchar *buffer;
    long offset;
    int kind, step;
    ulong low, high;
} place_t;

#define PLACE(name, number)                                                       \
    place_t name;                                                                 \
    const int name##_at = first_place + min(number, views - 1) * span;            \
    name.kind = FIELD(words[name##_at], 0, 8);                               \
    name.buffer = buffers[FIELD(words[name##_at], 8, 8)];                    \
    name.step = words[name##_at + 2];                                        \
    name.low = JOINED(words[name##_at + 1], name.step);                      \
    name.high = WIDE ? JOINED(words[name##_at + 3], words[name##_at + 4]) : 0; \
    const long name##_offset = JOINED(words[name##_at + 1], words[name##_at] >> 16);

// Runs `move(coordinate, axis)` for each outer axis of a row.
#define LOCATE(row, move)                                                         \
    ROLLED for (uint axis = 1, rest = row; axis < axes; axis++) {                 \
        uint coordinate = rest;                                                   \
        if (axis + 1 < axes) {                                                    \
            rest /= (uint)words[at + 2 + axis];                              \
            coordinate -= rest * words[at + 2 + axis];                       \
        }                                                                         \
        move                                                                      \
    }
#define MOVE(name) name.offset += (long)coordinate * words[name##_at + 2 + axis];

#define ELEMENT(type, place, i) ((global type *)place.buffer)[place.offset + i * place.step]

INLINE value_t fetch(const place_t place, long i) {
    value_t x = {place.low, place.high};
    const int width = FIELD(place.kind, 0, 3);
    if (width == 3) {
        x.low = ELEMENT(ulong, place, i);
    } else if (width == 2) {
        x.low = ELEMENT(uint, place, i);
    } else if (width == CONSTANT) {
    } else if (width == 0) {
        x.low = ELEMENT(uchar, place, i);
    } else if (width == 1) {
        x.low = ELEMENT(ushort, place, i);
#if WIDE
    } else if (width == 4) {
        const global ulong *parts = (global ulong *)place.buffer + 2 * (place.offset + i * place.step);
        x.low = parts[0];
        x.high = parts[1];
#endif
    } else {
        x.low = place.offset + i * place.step;
    }
    if (place.kind > WIDTH_MASK) {
        const int unused = FIELD(place.kind, 5, 3) * 8;
        if (place.kind & TRUTH) x.low = x.low != 0;
        else if (place.kind & HALF) x.low = as_uint(widen_half(x.low));
        else x.low = (long)(x.low << unused) >> unused;
    }
    return x;
}

INLINE void put(const place_t place, long i, value_t y) {
    const int width = FIELD(place.kind, 0, 3);
    if (width == 3) {
        ELEMENT(ulong, place, i) = y.low;
    } else if (width == 2) {
        ELEMENT(uint, place, i) = y.low;
    } else if (width == 0) {
        ELEMENT(uchar, place, i) = y.low;
    } else if (width == 1) {
        if (place.kind & HALF) y.low = narrow_half(as_float((uint)y.low));
        ELEMENT(ushort, place, i) = y.low;
#if WIDE
    } else {
        global ulong *parts = (global ulong *)place.buffer + 2 * (place.offset + i * place.step);
        parts[0] = y.low;
        parts[1] = y.high;
#endif
    }
}

$vectors

#if GROUP == 1 && defined(cl_intel_vec_len_hint)
__attribute__((intel_vec_len_hint(1)))  // a version for many work-items would double the build
#endif
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void $name(
    $parameters
    const args_t args
) {
    local ulong2 slots[SLOTS * ACCUMULATOR_BYTES / 16];
    const int self = GPU ? get_local_id(0) : 0;
    forbid_contraction_float(0);
#if GPU
    // Given an index into `args` that it can't foresee, a compiler copies them for each work-item.
    local int words[WORDS];
    global uchar *local buffers[BUFFERS];
    #pragma unroll
    for (int part = 0; part < 16; part++) {
        if (self == part * 32 % GROUP) {
            #pragma unroll
            for (int k = part * WORDS / 16; k < (part + 1) * WORDS / 16; k++) words[k] = args.words[k];
        }
    }
    if (self == GROUP - 1) {
        $share_buffers
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    const int *words = args.words;
    global uchar *buffers[BUFFERS];
    $share_buffers
#endif
    ROLLED for (int at = 0; words[at] != 0;) {
        const int header = words[at], number = FIELD(header, 0, 12);
        const int views = FIELD(header, 12, 3), axes = FIELD(header, 15, 4);
        const int span = FIELD(header, 19, 5), bits = FIELD(header, 24, 4);
        const int length = words[at + 1], rows = axes > 1 ? words[at + 2] : 1;
        const int first_place = at + 1 + axes;
        const int across = min(1 << bits, GROUP);  // work-items that share a row
        if (number < FIRST_REDUCTION && self < rows * across) {
            $places
            ROLLED for (int row = self >> bits; row < rows; row += max(GROUP >> bits, 1)) {
                $rewind
                LOCATE(row, $moves)
                int i = self & (across - 1);
                if (header & IN_VECTORS) i = $in_vectors;
                ROLLED for (; i < length; i += across) {
                    value_t y = {0, 0};
                    $fetches
                    $operations
                    put(p0, i, y);
                }
            }
        }
#if REDUCES
        // A team of 1 << bits members reduces each row, in the order of a short reduction.
        const int team = 1 << bits, outputs = number < FIRST_REDUCTION ? 0 : rows;
        ROLLED for (int first = 0; first < outputs; first += SLOTS >> bits) {
            const int taken = min(outputs - first, SLOTS >> bits) << bits;
            ROLLED for (int slot = self; slot < taken; slot += GROUP) {
                const int member = slot & (team - 1);
                PLACE(p1, 1)
                p1.offset = p1_offset;
                LOCATE(first + (slot >> bits), MOVE(p1))
                switch (number) {
                    $starts
                }
            }
            ROLLED for (int distance = team / 2; distance > 0; distance /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                ROLLED for (int slot = self; slot < taken; slot += GROUP) {
                    if ((slot & (team - 1)) >= distance) continue;
                    switch (number) {
                        $merges
                    }
                }
                rejoin();
            }
            ROLLED for (int slot = self; slot < taken; slot += GROUP) {
                if (slot & (team - 1)) continue;
                PLACE(p0, 0)
                PLACE(p2, 2)
                value_t y = {0, 0};
                switch (number) {
                    $results
                }
                p0.offset = p0_offset + first + (slot >> bits);
                put(p0, 0, y);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
#endif
        at = first_place + views * span;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
