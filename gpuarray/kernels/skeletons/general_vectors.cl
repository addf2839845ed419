// On a CPU, the plainest operations of general.cl take a row in vectors of $N values of type $T.
// $operations are their cases, which give y from x1 and x2.

INLINE $T$N vector_$T(const place_t place, long i) {
    const global $T *x = (global $T *)place.buffer + place.offset + i * place.step;
    if ((place.kind & WIDTH_MASK) == CONSTANT) return as_$T(($Bits)place.low);
    if (place.step == 1) return vload$N(0, x);
    if (place.step == 0) return *x;
    return ($T$N)($gathered);
}

// Returns where it has stopped. All operands have the target's width.
INLINE int in_vectors_$T(int number, place_t p0, place_t p1, place_t p2, long i, int across, int length) {
    for (; i + $N <= length; i += $N) {
        const $T$N x1 = vector_$T(p1, i), x2 = vector_$T(p2, i);
        $T$N y;
        switch (number) {
            $operations
            default: return i;
        }
        global $T *x = (global $T *)p0.buffer + p0.offset + i * p0.step;
        if (p0.step == 1) {
            vstore$N(y, 0, x);
        } else {
            $scattered
        }
    }
    return i;
}
