// The butterflies of an odd radix $N, whose roots start at $first_root in ODD_ROOTS, and of $twice.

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

// The factors are coprime, so with the odd points taken from $N on they need no twiddle factors.
INLINE void butterfly_$twice(entry_t *v) {
    entry_t even[$N], odd[$N];
    #pragma unroll
    for (int j = 0; j < $N; j++) even[j] = v[2 * j], odd[j] = v[(2 * j + $N) % $twice];
    butterfly_$N(even);
    butterfly_$N(odd);
    #pragma unroll
    for (int k = 0; k < $twice; k++) v[k] = even[k % $N] + (k % 2 ? -odd[k % $N] : odd[k % $N]);
}
