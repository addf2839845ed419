// A pass for any number of points: see fourier_lines.cl.
// A work-group loads a tile of columns, transforms them in stages and stores them.
// On a GPU the tile is local and LANES is 1. On a CPU one work-item has LANES columns in vectors.
//   $T, $R     the complex type and its real counterpart
//   $Z, $I     a tile's entry, and an index for each of its lanes
//   $stages    a `case` for each radix

#define EACH_LANE _Pragma("unroll") for (int l = 0; l < LANES; l++)

typedef union {
    entry_t all;
    $R part[2][LANES];  // real, then imaginary
} parts_t;

typedef union {
    $I all;
    index_t lane[LANES];
} indices_t;

// The work-items cover 1 << `bits` neighbouring points, and the columns with the rest of the group;
// or the other way round if `bits` is negative. Returns the first column and point, and the steps.
INLINE int4 share(int bits) {
    const int id = get_local_id(0), width = abs(bits);
    const int4 shares = (int4)(id >> width, id & ((1 << width) - 1), GROUP >> width, 1 << width);
    return GROUP == 1 ? (int4)(0, 0, 1, 1) : bits < 0 ? shares.yxwz : shares;
}

INLINE void load_tile(
    const args_t args, const global $R *source, const global $T *before, TILE entry_t *tile
) {
    const int points = args.points, shift = args.shift;
    const index_t first = (index_t)get_group_id(0) * LANES << shift, parts = args.parts;
    const index_t joined = args.span * points, step = args.source_step;
    const $R inverse = 1 / ($R)joined;
    const int4 mine = share(args.source_bits);
    for (int c = mine.x; c < 1 << shift; c += mine.z) {
        column_t columns[LANES];
        indices_t k;
        EACH_LANE {
            columns[l] = locate(args, first + c * LANES + l);
            k.lane[l] = columns[l].k;
        }
        for (int p0 = mine.y; p0 < points; p0 += DEPTH * mine.w) {
            // All the reads come first, so that they wait for memory together.
            parts_t got[DEPTH];
            #pragma unroll
            for (int d = 0; d < DEPTH; d++) {
                const index_t move = min(p0 + d * mine.w, points - 1) * parts;
                if (!args.source_plain) {
                    for (int l = 0; l < LANES; l++) {
                        const index_t i = columns[l].part + move;
                        const $T value = folded(args, source, before, columns[l].source, i);
                        got[d].part[0][l] = value.x, got[d].part[1][l] = value.y;
                    }
                } else if (args.source_form == REAL) {
                    EACH_LANE {
                        const index_t at = columns[l].source + (columns[l].part + move) * step;
                        got[d].part[0][l] = source[at], got[d].part[1][l] = 0;
                    }
                } else {
                    EACH_LANE {
                        const index_t at = columns[l].source + (columns[l].part + move) * step;
                        const $T value = ((const global $T *)source)[at];
                        got[d].part[0][l] = value.x, got[d].part[1][l] = value.y;
                    }
                }
            }
            #pragma unroll
            for (int d = 0; d < DEPTH; d++) {
                const int p = p0 + d * mine.w;
                entry_t value = got[d].all;
                if (args.source_plain && args.source_conjugate) value.hi = -value.hi;
                if (args.span > 1) {
                    const entry_t w = unit_roots(k.all * min(p, points - 1), joined, inverse);
                    value = turned(value, w.lo, w.hi);
                }
                if (p < points) tile[slot((p << shift) + c)] = value;
            }
        }
    }
}

INLINE void store_tile(
    const args_t args, const TILE entry_t *tile, const global $T *after, global $R *target
) {
    const int points = args.points, shift = args.shift;
    const index_t first = (index_t)get_group_id(0) * LANES << shift, step = args.target_step;
    const int4 mine = share(args.target_bits);
    for (int c = mine.x; c < 1 << shift; c += mine.z) {
        const index_t left = (index_t)args.columns - (first + c * LANES);
        index_t starts[LANES], firsts[LANES];  // of each line, and the column's first point in it
        EACH_LANE {
            const column_t column = locate(args, first + c * LANES + l);
            starts[l] = column.target;
            firsts[l] = (column.part - column.k) * points + column.k;
        }
        for (int p = mine.y; p < points; p += mine.w) {
            const index_t move = p * (index_t)args.span;
            parts_t value;
            value.all = tile[slot((p << shift) + c)] * SCALE;
            if (args.target_plain && left >= LANES) {
                if (args.target_conjugate) value.all.hi = 0 - value.all.hi;
                EACH_LANE {
                    const index_t at = starts[l] + (firsts[l] + move) * step;
                    ((global $T *)target)[at] = ($T)(value.part[0][l], value.part[1][l]);
                }
                continue;
            }
            for (int l = 0; l < LANES; l++) {
                const $T z = ($T)(value.part[0][l], value.part[1][l]);
                if (l < left) write(args, target, after, starts[l], firsts[l] + move, z);
            }
        }
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) __attribute__((vec_type_hint($Z)))
void fourier_pass(
    const global $R *source,
    const global $T *before,  // its conjugate multiplies each line that is read
    const global $T *after,   // it multiplies each line that is written
    global $R *target,
    const args_t args
) {
    TILE entry_t tiles[2 * ENTRIES];
    source += args.source_offset * (args.source_form == REAL ? 1 : 2);
    load_tile(args, source, before, tiles);
    int current = 0, span = 1;
    // A byte for each stage. With fewer bits, Oclgrind takes the wrong case.
    for (ulong radices = args.radices; radices != 0; radices >>= 8) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const TILE entry_t *from = tiles + current;
        current ^= ENTRIES;
        TILE entry_t *to = tiles + current;
        switch (radices & 255) {
            $stages
        }
        span *= radices & 255;
        rejoin();
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(args, tiles + current, after, target);
}
