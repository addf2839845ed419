// LANES neighbouring elements of type $T, moved in one access where they are adjacent and aligned.
// The kernel defines WORD_$T, an unsigned type of the pack's size. A constant `step` folds away.
// Memory is reached through the union, since C's aliasing rules forbid a plain cast to the word.
// Types: integer, real, complex

typedef union {
    WORD_$T word;
    $T lane[LANES];
} pack_$T;

INLINE pack_$T load_$T(const global $T *first, index_t step) {
    pack_$T pack;
    if (step == 1 && (size_t)first % sizeof(pack.word) == 0) {
        pack.word = ((const global pack_$T *)first)->word;
    } else if (step == 1 && sizeof($T) <= 2 && LANES >= 16) {
        // One by one is too slow, so this shifts aligned words. It takes the first and the last
        // in pieces, since another work-item may be writing the bytes beside the pack. Only
        // kernels that store no packs have this many two-byte lanes, so these casts alias none.
        enum { WORDS = (sizeof(pack) + 3) / 4 };
        const int skew = (size_t)first % 4 & -sizeof($T);
        const global uchar *bytes = (const global uchar *)first;
        const global ushort *pairs = (const global ushort *)(bytes - skew);
        uint words[WORDS + 1];
        words[0] = skew == 0 ? *(const global uint *)pairs : 0;
        if ((skew + 1) & 2) words[0] |= (uint)pairs[1] << 16;
        if (skew & 1) words[0] |= (uint)bytes[0] << 8 * skew;
        #pragma unroll
        for (int k = 1; k < WORDS; k++) words[k] = ((const global uint *)pairs)[k];
        words[WORDS] = skew & 2 ? pairs[2 * WORDS] : 0;
        if (skew & 1) words[WORDS] |= (uint)bytes[4 * WORDS - 1] << 8 * (skew - 1);
        // A member of pack_$T as wide as uint would overstate the alignment of narrower packs.
        union { WORD_$T word; uint piece[WORDS]; } shifted;
        #pragma unroll
        for (int k = 0; k < WORDS; k++) {
            shifted.piece[k] = upsample(words[k + 1], words[k]) >> 8 * skew;
        }
        pack.word = shifted.word;
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) pack.lane[k] = first[k * step];
    }
    return pack;
}

INLINE void store_$T(global $T *first, index_t step, pack_$T pack) {
    if (step == 1 && (size_t)first % sizeof(pack.word) == 0) {
        ((global pack_$T *)first)->word = pack.word;
    } else {
        #pragma unroll
        for (int k = 0; k < LANES; k++) first[k * step] = pack.lane[k];
    }
}
