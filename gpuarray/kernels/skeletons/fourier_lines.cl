// A pass of a Stockham transform over memory joins args.points transforms of length args.span into
// one. A column is the args.points values that are combined, and columns are numbered by
// (outer, part, inner), with args.parts of them in each line of the array.
// A side is `plain` if it needs none of the cases in `read` or `write`.
// The source may have any strides, and doesn't overlap the target.
//   $T, $R     the complex type and its real counterpart

typedef struct {
    index_t source, target;  // where its line starts
    index_t part, k;         // k is its place in the transforms that it joins
} column_t;

INLINE column_t locate(const args_t args, index_t number) {
    // Columns past the end repeat the last one, and are not stored.
    number = min(number, (index_t)args.columns - 1);
    const index_t rest = divide_index(number, args.inner_multiplier, args.inner_shift);
    const index_t inner = number - rest * (index_t)args.inner;
    const index_t outer = divide_index(rest, args.parts_multiplier, args.parts_shift);
    column_t column;
    column.part = rest - outer * (index_t)args.parts;
    const index_t block = divide_index(column.part, args.span_multiplier, args.span_shift);
    column.k = column.part - block * (index_t)args.span;
    column.source = outer * (index_t)args.source_outer + inner * (index_t)args.source_inner;
    column.target = outer * (index_t)args.target_outer + inner * (index_t)args.target_inner;
    return column;
}

// Whether the spectrum of args.period real values is real at i.
INLINE bool is_own_mirror(const args_t args, index_t i) {
    return i == 0 || i == (index_t)args.period - i;
}

// Element i of the line at `start`, which is continued by symmetry or with zeros.
INLINE $T read(const args_t args, const global $R *source, index_t start, index_t i) {
    const index_t mirror = (index_t)args.period - i;
    const bool half_given = args.source_form == HALF, mirrored = half_given && mirror < i;
    const index_t place = mirrored ? mirror : i;
    $T value = 0;
    if (place >= 0 && place < (index_t)args.source_length) {
        const index_t at = start + place * (index_t)args.source_step;
        if (args.source_form == REAL) value.x = source[at];
        else value = ((const global $T *)source)[at];
    }
    if (mirrored != (args.source_conjugate != 0)) value.y = -value.y;
    if (half_given && is_own_mirror(args, i)) value.y = 0;
    return value;
}

// Point i of the transform. A weighted line ends with its period, and is folded if that is longer.
INLINE $T folded(
    const args_t args, const global $R *source, const global $T *weights, index_t start, index_t i
) {
    $T sum = 0;
    #pragma unroll 1
    for (; i < (index_t)args.period || !args.source_weighted; i += (index_t)args.length) {
        const $T value = read(args, source, start, i);
        if (!args.source_weighted) return value;
        sum += product(value, weights[i] * ($T)(1, -1));
    }
    return sum;
}

// Writes point i of the transform, which repeats along a line that is longer.
INLINE void write(
    const args_t args, global $R *target, const global $T *weights, index_t start, index_t i, $T point
) {
    #pragma unroll 1
    for (; i < (index_t)args.target_length; i += (index_t)args.length) {
        const index_t at = start + i * (index_t)args.target_step;
        $T value = args.target_weighted ? product(point, weights[i]) : point;
        if (args.target_conjugate) value.y = 0 - value.y;  // which leaves no negative zero
        if (args.target_form == HALF && is_own_mirror(args, i)) value.y = 0;
        global $T *whole = (global $T *)target;
        if (args.target_form == REAL) target[at] = args.target_adding ? target[at] + value.x : value.x;
        else whole[at] = args.target_adding ? whole[at] + value : value;
    }
}
