// On a GPU, the plainest operations of general.cl take four values of type $T at a time, `across`
// apart, so that the waits for their loads overlap. $operations are their cases.

INLINE ${T}4 pack_of_$T(const place_t place, int4 i) {
    const global $T *x = (global $T *)place.buffer + place.offset;
    const long step = place.step;
    if ((place.kind & WIDTH_MASK) == CONSTANT) return as_$T(($Bits)place.low);
    return (${T}4)(x[i.s0 * step], x[i.s1 * step], x[i.s2 * step], x[i.s3 * step]);
}

// Returns where it has stopped. All operands have the target's width.
INLINE int in_vectors_$T(int number, place_t p0, place_t p1, place_t p2, int i, int across, int length) {
    global $T *x = (global $T *)p0.buffer + p0.offset;
    const long step = p0.step;
    #pragma unroll 1
    for (; i < length; i += 4 * across) {
        const int4 wanted = i + across * (int4)(0, 1, 2, 3);
        const int4 taken = select((int4)(i), wanted, wanted < length);
        const ${T}4 x1 = pack_of_$T(p1, taken), x2 = pack_of_$T(p2, taken);
        ${T}4 y;
        switch (number) {
            $operations
            default: return i;
        }
        x[i * step] = y.s0;
        if (wanted.s1 < length) x[wanted.s1 * step] = y.s1;
        if (wanted.s2 < length) x[wanted.s2 * step] = y.s2;
        if (wanted.s3 < length) x[wanted.s3 * step] = y.s3;
    }
    return i;
}
