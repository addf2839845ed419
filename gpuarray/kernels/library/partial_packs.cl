// Packs that may reach past either end of a row of `length` elements of type $T.
// Types: integer, real, complex

// A lane outside the row repeats the nearest element, so that a gather by it stays valid.
INLINE pack_$T load_within_$T(const global $T *row, index_t step, index_t first, index_t length) {
    if (first >= 0 && first + LANES <= length) return load_$T(row + first * step, step);
    pack_$T pack;
    #pragma unroll
    for (int k = 0; k < LANES; k++) {
        pack.lane[k] = row[clamp(first + k, (index_t)0, length - 1) * step];
    }
    return pack;
}

INLINE void store_within_$T(
    global $T *row, index_t step, index_t first, index_t length, pack_$T pack
) {
    if (first >= 0 && first + LANES <= length) {
        store_$T(row + first * step, step, pack);
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) {
            if (first + k >= 0 && first + k < length) row[(first + k) * step] = pack.lane[k];
        }
    }
}
