// One Stockham stage of radix $N between two tiles, each with 1 << `shift` entries for a point.
// `from` holds transforms of length `span`, and `to` gets transforms $N times as long.
//   $T, $R    the complex type and its real counterpart

INLINE void stage_$N(const TILE entry_t *from, TILE entry_t *to, int points, int span, int shift) {
    const int butterflies = points / $N << shift;
    const $R inverse = 1 / ($R)(span * $N);
    const uint reciprocal = (1 << 21) / (uint)span + 1;  // exact for operands up to 1024
    for (int b = get_local_id(0); b < butterflies; b += GROUP) {
        const int block = (b >> shift) * reciprocal >> 21, k = (b >> shift) - block * span;
        entry_t v[$N];
        #pragma unroll
        for (int r = 0; r < $N; r++) v[r] = from[slot(b + r * butterflies)];
        if (span > 1) {
            $T w[$N];
            #pragma unroll
            for (int r = 1; r < $N; r++) {
                // A product costs less than a root, and one or two lose little accuracy.
                const int rest = r & (r - 1);
                w[r] = rest ? product(w[rest], w[r - rest]) : unit_root(k * r, span * $N, inverse);
                v[r] = turned(v[r], w[r].x, w[r].y);
            }
        }
        butterfly_$N(v);
        const int first = b + (block * span * ($N - 1) << shift);
        #pragma unroll
        for (int r = 0; r < $N; r++) to[slot(first + (r * span << shift))] = v[r];
    }
}
