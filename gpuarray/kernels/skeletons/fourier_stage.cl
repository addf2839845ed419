// One Stockham stage of radix $N between two tiles, each with 1 << `shift` entries for a point.
// `from` holds transforms of length `span`, and `to` gets transforms $N times as long.
//   $T, $R         the complex type and its real counterpart
//   $first_root    where the roots of an odd radix start in ODD_ROOTS

#if $N % 2
// Points k and $N - k share their cosines, and their sines but for the sign.
INLINE void butterfly_$N(entry_t *v) {
    const entry_t first = v[0];
    entry_t sums[$N / 2], differences[$N / 2];
    #pragma unroll
    for (int j = 0; j < $N / 2; j++) {
        sums[j] = v[j + 1] + v[$N - 1 - j];
        differences[j] = v[j + 1] - v[$N - 1 - j];
        v[0] += sums[j];
    }
    #pragma unroll
    for (int k = 1; k <= $N / 2; k++) {
        entry_t even = first, odd = 0;
        #pragma unroll
        for (int j = 0; j < $N / 2; j++) {
            const int turn = (j + 1) * k % $N, root = $first_root + min(turn, $N - turn) - 1;
            const $R sine = turn > $N / 2 ? -ODD_ROOTS[root][1] : ODD_ROOTS[root][1];
            even = fma(sums[j], (entry_t)(ODD_ROOTS[root][0]), even);
            odd = fma(differences[j], (entry_t)(sine), odd);
        }
        v[k] = even + times_minus_i(odd);
        v[$N - k] = even - times_minus_i(odd);
    }
}
#endif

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
