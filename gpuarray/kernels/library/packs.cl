// LANES neighbouring elements of type $T, moved in one access where they are adjacent and aligned.
// The kernel defines WORD_$T, an unsigned type of the pack's size. A constant `step` folds away.
// Types: integer, real, complex

typedef union {
    WORD_$T word;
    $T lane[LANES];
} pack_$T;

INLINE pack_$T load_$T(const global $T *first, index_t step) {
    pack_$T pack;
    if (step == 1 && (size_t)first % sizeof(pack) == 0) {
        pack.word = *(const global WORD_$T *)first;
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) pack.lane[k] = first[k * step];
    }
    return pack;
}

INLINE void store_$T(global $T *first, index_t step, pack_$T pack) {
    if (step == 1 && (size_t)first % sizeof(pack) == 0) {
        *(global WORD_$T *)first = pack.word;
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) first[k * step] = pack.lane[k];
    }
}
