// A later stage of fourier_fixed.cl, of radix $N. The one before it, of radix $earlier, has joined
// transforms of length $earlier_span into ones of length $span.

#pragma unroll
for (int half_number = 0; half_number < HALVES; half_number++) {
    EACH_BUTTERFLY($earlier, SOURCE_ACROSS,
        const uint place = j / $earlier_span * $span + j % $earlier_span;
        EACH_POINT($earlier) TILE_AT(place + r * $earlier_span) = WORD(own[r]);
    )
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_BUTTERFLY($N, $across, EACH_POINT($N) { SET_WORD(own[r], TILE_AT(j + r * apart)); })
    barrier(CLK_LOCAL_MEM_FENCE);
}
EACH_BUTTERFLY($N, $across,
    twist(own, $N, false, 0, j % $span, $span * $N);
    butterfly_$N(own);
)
