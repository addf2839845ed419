// NumPy's integer arithmetic for the type $T, also where C leaves the result undefined.
// $U is an unsigned type in which arithmetic wraps.
// Types: integer

// Dividing by these would trap: by 0 always, and by -1 for the most negative dividend.
INLINE bool may_trap_$T($T divisor) {
    return divisor == 0 || (($T)-1 < 0 && divisor == ($T)-1);
}

// Mesa 25.0 miscompiles a ?: between a constant and a value that was widened from a char.
// Intel's compiler crashes on `select` there.
INLINE $T choose_$T(bool first, $T a, $T b) {
    return b ^ ((a ^ b) & -($T)first);
}

INLINE $T floor_divide_$T($T a, $T b) {
    const $T divisor = choose_$T(may_trap_$T(b), 1, b);
    const $T rest = a % divisor;
    const $T quotient = a / divisor - (rest != 0 && (rest < 0) != (b < 0));
    return may_trap_$T(b) ? ($T)(($U)a * ($U)b) : quotient;
}

INLINE $T remainder_$T($T a, $T b) {
    const $T rest = fmod_$T(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

INLINE $T fmod_$T($T a, $T b) {
    return a % choose_$T(may_trap_$T(b), 1, b);
}

// A comparison would become an instruction that Oclgrind lacks.
INLINE $U unsigned_size_$T($T a) {
    return ($U)max(a, ($T)0) - ($U)min(a, ($T)0);
}

// Unsigned, because the size of the most negative number doesn't fit its own type.
INLINE $U gcd_$T($T a, $T b) {
    $U kept = unsigned_size_$T(a);
    for ($U divisor = unsigned_size_$T(b); divisor != 0;) {
        const $U rest = kept % divisor;
        kept = divisor;
        divisor = rest;
    }
    return kept;
}

INLINE $T lcm_$T($T a, $T b) {
    return unsigned_size_$T(a) / max(gcd_$T(a, b), ($U)1) * unsigned_size_$T(b);
}

// NumPy converts 1.0 / 0. On x86-64 that gives the least int or long, and else 0.
INLINE $T reciprocal_$T($T a) {
    if (a == 0 && ($T)-1 < 0 && sizeof(a) >= 4) return ($U)1 << (8 * sizeof(a) - 1);
    return choose_$T(a == 1 || may_trap_$T(a), a, 0);
}

// The caller has refused negative exponents.
INLINE $T power_$T($T a, $T b) {
    $U result = 1;
    $U base = a;
    for ($U rest = b; rest != 0; rest >>= 1) {
        result *= rest & 1 ? base : 1;
        base *= base;
    }
    return result;
}
