// Positions among the true elements of a mask that is packed into words of 32 bits.
// Types: none

// How many true elements precede this one, or -1 if it is false. `totals` counts those up to the
// end of each word.
INLINE long rank_in_mask(long position, const global uint *bits, const global long *totals) {
    const uint onwards = bits[position >> 5] >> (position & 31);
    const long rank = totals[position >> 5] - popcount(onwards);
    return onwards & 1 ? rank : -1;
}
