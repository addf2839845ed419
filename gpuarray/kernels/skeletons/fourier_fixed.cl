// A GPU's pass for exactly POINTS points: see fourier_lines.cl. A work-group takes COLUMNS columns,
// which stay in its members' registers, VALUES in each. Between two stages they change hands
// through local memory, eight bytes of each at a time.
//   $T, $R     the complex type and its real counterpart
//   $stages    fourier_fixed_stage.cl for each radix

// A member's butterflies. Number j of column c has the points j + r * POINTS / radix, in own[r].
// Neighbouring members take neighbouring columns if `across`, and else neighbouring points.
#define EACH_BUTTERFLY(radix, across, action) \
    _Pragma("unroll") for (int n = 0; n * GROUP < POINTS / radix * COLUMNS; n++) { \
        const uint b = n * GROUP + self, apart = POINTS / radix; \
        const uint c = across ? b % COLUMNS : b / apart, j = across ? b / COLUMNS : b % apart; \
        private $T *own = values + n * radix; \
        if (apart * COLUMNS % GROUP == 0 || b < apart * COLUMNS) { action } \
    }
#define EACH_POINT(radix) _Pragma("unroll") for (int r = 0; r < radix; r++)
#define TILE_AT(point) tile[slot(BY_POINTS ? (point) * COLUMNS + c : c * POINTS + (point))]

#if HALVES == 1
typedef $T word_t;
#define WORD(value) (value)
#define SET_WORD(value, word) value = word
#else
typedef $R word_t;
#define WORD(value) (half_number ? (value).y : (value).x)
#define SET_WORD(value, word) if (half_number) (value).y = word; else (value).x = word
#endif

// Multiplies own[r] by the n-th root of unity to the power first + r * step.
INLINE void twist(private $T *own, int radix, bool offset, index_t first, index_t step, index_t n) {
    const $R inverse = 1 / ($R)n;
    $T w[16], power;
    w[0] = offset ? unit_root(first, n, inverse) : ($T)(1, 0);
    if (offset) own[0] = product(own[0], w[0]);
    #pragma unroll
    for (int r = 1; r < radix; r++) {
        // A product costs less than a root, and a few lose little accuracy.
        const int top = r >= 8 ? 8 : r >= 4 ? 4 : r >= 2 ? 2 : 1;
        if (r == 1 || r == 4) power = unit_root(step * r, n, inverse);
        if (r == 2 || r == 8) power = product(power, power);
        w[r] = r == top && !offset ? power : product(w[r - top], power);
        own[r] = product(own[r], w[r]);
    }
}

INLINE $T take(
    const args_t args, const global $R *source, const global $T *before, index_t start, index_t i
) {
    const index_t at = start + i * (index_t)args.source_step;
    if (READING == REAL) return ($T)(source[at], 0);
    if (READING != COMPLEX) return folded(args, source, before, start, i);
    const $T value = ((const global $T *)source)[at];
    return ($T)(value.x, args.source_conjugate ? -value.y : value.y);
}

INLINE void give(
    const args_t args, global $R *target, const global $T *after, index_t start, index_t i, $T value
) {
    if (WRITING == COMPLEX) {
        value.y = args.target_conjugate ? 0 - value.y : value.y;
        ((global $T *)target)[start + i * (index_t)args.target_step] = value;
    } else {
        write(args, target, after, start, i, value);
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fourier_fixed(
    const global $R *source, const global $T *before, const global $T *after, global $R *target,
    const args_t args
) {
    local word_t tile[(POINTS * COLUMNS + 15) / 16 * 16];
    const uint self = get_local_id(0) % GROUP;  // which tells the compiler its range
    const index_t first = (index_t)get_group_id(0) * COLUMNS, span = args.span;
    source += args.source_offset * (args.source_form == REAL ? 1 : 2);
    $T values[VALUES];
    EACH_POINT(VALUES) values[r] = ($T)(0);
    EACH_BUTTERFLY($first_radix, SOURCE_ACROSS,
        const column_t column = locate(args, first + c);
        EACH_POINT($first_radix) {
            const index_t i = column.part + (index_t)(j + r * apart) * (index_t)args.parts;
            own[r] = take(args, source, before, column.source, i);
        }
    )
    EACH_BUTTERFLY($first_radix, SOURCE_ACROSS,
        const index_t k = locate(args, first + c).k;
        if (span > 1) twist(own, $first_radix, true, k * j, k * apart, span * POINTS);
        butterfly_$first_radix(own);
    )
    $stages
    EACH_BUTTERFLY($last_radix, TARGET_ACROSS,
        const column_t column = locate(args, first + c);
        const index_t start = (column.part - column.k) * POINTS + column.k;
        if (first + (index_t)c < (index_t)args.columns) EACH_POINT($last_radix) {
            const index_t i = start + (index_t)(j + r * apart) * span;
            give(args, target, after, column.target, i, own[r] * SCALE);
        }
    )
}
