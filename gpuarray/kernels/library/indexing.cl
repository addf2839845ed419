// Index arithmetic. index_t is the kernel's signed index type, and INDEX_BITS its width.
// Types: none

// n / d for n >= 0, by the multiplier and shift that the host derived from d.
INLINE index_t divide_index(index_t n, long multiplier, long shift) {
#if INDEX_BITS == 32
    return (mul_hi((uint)n, (uint)multiplier) + (uint)n) >> (uint)shift;
#else
    return (mul_hi((ulong)n, (ulong)multiplier) + (ulong)n) >> shift;
#endif
}
