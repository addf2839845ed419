// Arithmetic for the transforms of a tile. $T is the complex type, $R its real counterpart and $F
// the suffix of its literals. A tile's entry, of type $Z, holds one point of LANES columns: their
// real parts in .lo, and their imaginary parts in .hi, each of type $X.

typedef $Z entry_t;

// cos and sin of 2 pi k / radix for 0 < k < radix / 2.
constant $R ODD_ROOTS[][2] = {
    {-0.5$F, 0.8660254037844386$F},  // radix 3
    {0.30901699437494745$F, 0.9510565162951535$F},  // radix 5
    {-0.8090169943749475$F, 0.5877852522924731$F},
    {0.6234898018587335$F, 0.7818314824680298$F},  // radix 7
    {-0.2225209339563144$F, 0.9749279121818236$F},
    {-0.9009688679024191$F, 0.4338837391175581$F},
    {0.8412535328311812$F, 0.5406408174555976$F},  // radix 11
    {0.41541501300188644$F, 0.9096319953545183$F},
    {-0.14231483827328514$F, 0.9898214418809327$F},
    {-0.6548607339452851$F, 0.7557495743542583$F},
    {-0.9594929736144974$F, 0.28173255684142967$F},
    {0.8854560256532099$F, 0.46472317204376856$F},  // radix 13
    {0.5680647467311558$F, 0.8229838658936564$F},
    {0.12053668025532305$F, 0.992708874098054$F},
    {-0.3546048870425356$F, 0.9350162426854148$F},
    {-0.7485107481711011$F, 0.6631226582407952$F},
    {-0.970941817426052$F, 0.23931566428755777$F},
};

// Where entry i lies. The exchange spreads every stride that is a power of two over the banks.
INLINE int slot(int i) {
    return GROUP == 1 ? i : i ^ ((i >> 4 ^ i >> 8) & 15);
}

INLINE entry_t times_minus_i(entry_t a) {
    return (entry_t)(a.hi, -a.lo);
}

INLINE entry_t turned(entry_t a, $X real, $X imag) {
    return fma(a, (entry_t)(real, real), (entry_t)(-a.hi * imag, a.lo * imag));
}

INLINE $T product($T a, $T b) {
    return ($T)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

// Each butterfly replaces its values by their discrete Fourier transform.
INLINE void butterfly_2(entry_t *v) {
    const entry_t difference = v[0] - v[1];
    v[0] += v[1];
    v[1] = difference;
}

INLINE void butterfly_4(entry_t *v) {
    const entry_t even_sum = v[0] + v[2], even_difference = v[0] - v[2];
    const entry_t odd_sum = v[1] + v[3], odd_difference = times_minus_i(v[1] - v[3]);
    v[0] = even_sum + odd_sum;
    v[1] = even_difference + odd_difference;
    v[2] = even_sum - odd_sum;
    v[3] = even_difference - odd_difference;
}

INLINE void butterfly_8(entry_t *v) {
    entry_t even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    butterfly_4(even);
    butterfly_4(odd);
    odd[1] = (times_minus_i(odd[1]) + odd[1]) * 0.7071067811865476$F;
    odd[2] = times_minus_i(odd[2]);
    odd[3] = (times_minus_i(odd[3]) - odd[3]) * 0.7071067811865476$F;
    #pragma unroll
    for (int k = 0; k < 4; k++) {
        v[k] = even[k] + odd[k];
        v[k + 4] = even[k] - odd[k];
    }
}

INLINE void butterfly_16(entry_t *v) {
    entry_t even[8], odd[8];
    #pragma unroll
    for (int k = 0; k < 8; k++) even[k] = v[2 * k], odd[k] = v[2 * k + 1];
    butterfly_8(even);
    butterfly_8(odd);
    const $R c = 0.9238795325112867$F, s = 0.3826834323650898$F;
    #pragma unroll
    for (int k = 0; k < 8; k++) {
        entry_t w = k < 4 ? odd[k] : times_minus_i(odd[k]);
        if (k % 4 == 1) w = turned(w, c, -s);
        if (k % 4 == 2) w = (times_minus_i(w) + w) * 0.7071067811865476$F;
        if (k % 4 == 3) w = turned(w, s, -c);
        v[k] = even[k] + w;
        v[k + 8] = even[k] - w;
    }
}
