// result[i] is the sum over j of signal[i + args.shift + j] * taps[j], without the terms that lie
// outside the signal. The signal and the result are dense, and the taps have any stride. All have
// elements of type $T, made of PARTS parts of type $R, and the result overlaps neither operand.
// A work-group does args.tiles_per_group tiles. In each, a work-item keeps OWN sums in registers,
// as vectors of LANES parts; a complex sum is two, for the taps' real and imaginary parts.
//   $vector         the type of LANES parts
//   $load, $store   that vector at `parts`, and its assignment from `value`
//   $product        `value` times `tap`

#define WIDTH (LANES / PARTS)
#define TILE (GROUP * OWN * WIDTH)

typedef struct {
    long signal_offset, taps_offset;
    long signal_size, taps_size, taps_step, shift, outputs, tiles_per_group;
} args_t;

typedef $vector vector_t;

typedef union {
    vector_t vector;
    $T elements[WIDTH];
} line_t;

INLINE vector_t load_vector(const global $R *parts) {
    return $load;
}

INLINE void store_vector(global $R *parts, vector_t value) {
    $store;
}

// Adds `count` terms that all the tile's outputs have.
INLINE void add_shared_terms(
    private line_t *totals, const global $T *window, const global $T *taps, long taps_step,
    int count
) {
    vector_t sums[OWN][PARTS];
    #pragma unroll
    for (int n = 0; n < OWN * PARTS; n++) sums[n / PARTS][n % PARTS] = (vector_t)(0);
#if GROUP > 1
    #pragma unroll 4
#else
    #pragma unroll 1
#endif
    for (int j = 0; j < count; j++, window++, taps += taps_step) {
        #pragma unroll
        for (int k = 0; k < OWN; k++) {
            const vector_t values = load_vector((const global $R *)(window + k * GROUP * WIDTH));
            #pragma unroll
            for (int part = 0; part < PARTS; part++) {
                const vector_t tap = (vector_t)(((const global $R *)taps)[part]);
                sums[k][part] = MULTIPLY_ADD(tap, values, sums[k][part]);
            }
        }
    }
    #pragma unroll
    for (int k = 0; k < OWN; k++) {
#if PARTS == 2
        sums[k][0].even -= sums[k][1].odd;
        sums[k][0].odd += sums[k][1].even;
#endif
        totals[k].vector += sums[k][0];
    }
}

INLINE $T own_terms(
    const global $T *signal, long start, const global $T *taps, long taps_step,
    long first, long last
) {
    $T sum = ($T)(0);
    #pragma unroll 1
    for (long j = first; j < last; j++) {
        const $T value = signal[start + j], tap = taps[j * taps_step];
        sum += $product;
    }
    return sum;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(vector_t)))
void correlate(
    const global $T *signal, const global $T *taps, global $T *restrict result, const args_t args
) {
    signal += args.signal_offset;
    taps += args.taps_offset;
    const long begin = group_number(GROUP) * args.tiles_per_group * TILE;
    const long end = min(begin + args.tiles_per_group * TILE, args.outputs);
    for (long tile = begin; tile < end; tile += TILE) {
        const long corner = tile + args.shift, own = tile + get_local_id(0) * WIDTH;
        const long first = max(-corner, 0L);
        const long last = max(first, min(args.taps_size, args.signal_size - corner - (TILE - 1)));
        line_t totals[OWN];
        #pragma unroll
        for (int k = 0; k < OWN; k++) totals[k].vector = (vector_t)(0);
        for (long j = first; j < last; j += RUN) {
            const global $T *window = signal + (own + args.shift + j);
            const global $T *run = taps + j * args.taps_step;
            add_shared_terms(totals, window, run, args.taps_step, min(last - j, (long)RUN));
        }
        if (last - first == args.taps_size && tile + TILE <= end) {
            #pragma unroll
            for (int k = 0; k < OWN; k++) {
                store_vector((global $R *)(result + own + k * GROUP * WIDTH), totals[k].vector);
            }
            continue;
        }
        line_t shared_terms[OWN];  // indexed in a loop, which would keep `totals` out of registers
        #pragma unroll
        for (int k = 0; k < OWN; k++) shared_terms[k] = totals[k];
        #pragma unroll 1
        for (int n = 0; n < OWN * WIDTH; n++) {
            const long i = own + n / WIDTH * GROUP * WIDTH + n % WIDTH, start = i + args.shift;
            if (i >= end) break;
            const long low = max(-start, 0L), high = min(args.taps_size, args.signal_size - start);
            result[i] = shared_terms[n / WIDTH].elements[n % WIDTH]
                + own_terms(signal, start, taps, args.taps_step, low, min(first, high))
                + own_terms(signal, start, taps, args.taps_step, last, high);
        }
    }
}
