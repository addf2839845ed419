// LANES neighbouring elements of type $T, moved in one access where they are adjacent and aligned.
// The kernel defines WORD_$T, an unsigned type of the pack's size. A constant `step` folds away.
// Types: integer, real, complex

typedef union {
    WORD_$T word;
    $T lane[LANES];
    uint quad[(LANES + 3) / 4];
} pack_$T;

INLINE pack_$T load_$T(const global $T *first, index_t step) {
    pack_$T pack;
    if (step == 1 && (size_t)first % sizeof(pack.word) == 0) {
        pack.word = *(const global WORD_$T *)first;
    } else if (step == 1 && sizeof($T) == 1 && LANES >= 16) {
        // Byte by byte is too slow. The aligned words start within the buffer, and the last
        // bytes come singly, so that none reaches past its end.
        const int skew = (size_t)first % 4;
        const global uint *words = (const global uint *)(first - skew);
        #pragma unroll
        for (int k = 0; k < LANES / 4 - 1; k++) {
            pack.quad[k] = upsample(words[k + 1], words[k]) >> 8 * skew;
        }
        #pragma unroll
        for (int k = max(LANES - 4, 0); k < LANES; k++) pack.lane[k] = first[k];
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) pack.lane[k] = first[k * step];
    }
    return pack;
}

INLINE void store_$T(global $T *first, index_t step, pack_$T pack) {
    if (step == 1 && (size_t)first % sizeof(pack.word) == 0) {
        *(global WORD_$T *)first = pack.word;
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) first[k * step] = pack.lane[k];
    }
}
