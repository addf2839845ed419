// `update_$space` combines the element at a place, of type $T, with a value of type $V.
//   $space         the place's address space
//   $A, $widened   the operation's first operand, from `old`
//   $R, $operation, $narrowed   its result, and that as a $T
//   $method        PLAIN if no other work-item has the place. Otherwise the types are all one, and
//                  it is BUILTIN for the atomic function $builtin, CARRY for a sum of 64-bit
//                  integers by halves, or EXCHANGE, which takes $Part by $Part as words of $Word
//   $atomic        the prefix of the atomic functions for $Word
//   $ptx           whether to use NVIDIA's floating-point sum: $instruction, for the operand
//                  $address and a $register

#ifndef PLAIN
#define PLAIN 0
#define BUILTIN 1
#define CARRY 2
#define EXCHANGE 3

INLINE $T combined(const $T old, const $V b) {
    const $A a = $widened;
    const $R result = $operation;
    return $narrowed;
}
#endif

#if $wide_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#if $method == EXCHANGE
INLINE void exchange_$space($space $Part *place, const $Part value) {
#if $ptx
    // The instruction may flush subnormal float32, which can't affect a sum with so large a value.
    if (!(fabs(value) < 0x1p-100f) || sizeof(value) == 8) {
        __asm__ volatile("$instruction [%0], %1;" : : $address, "$register"(value) : "memory");
        return;
    }
#endif
    volatile $space $Word *word = (volatile $space $Word *)place;
    $Word seen = $first_guess, expected;
    do {
        expected = seen;
        const $Word next = as_$Word(combined(($T)(as_$Part(expected)), ($T)(value))$first_part);
        if (next == expected) return;
        seen = ${atomic}_cmpxchg(word, expected, next);
    } while (seen != expected);
}
#endif

INLINE void update_$space($space $T *place, const $V value) {
#if $method == PLAIN
    *place = combined(*place, value);
#elif $method == BUILTIN
    $builtin(place, value);
#elif $method == CARRY
    const uint low = value;
    const uint before = atomic_add(($space uint *)place, low);
    const uint high = (uint)((ulong)value >> 32) + (before + low < low);
    if (high != 0) atomic_add(($space uint *)place + 1, high);
#elif $complex
    exchange_$space(($space $Part *)place, value.x);
    exchange_$space(($space $Part *)place + 1, value.y);
#else
    exchange_$space(place, value);
#endif
}
