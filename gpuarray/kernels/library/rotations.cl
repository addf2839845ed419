// Constructing plane rotations, for the real type $T and the complex type ${T}2.
// Each function returns one of its routine's results, the one numbered `which`.
// $F is the suffix of literals, $TINY the smallest normal number and $HUGE its inverse.
// Types: real

// r, z, c, s of reference BLAS.
INLINE $T rotg_$T(long which, $T a, $T b) {
    $T r = a, z = 0, c = 1, s = 0;
    if (b != 0 && a == 0) {
        r = b, z = 1, c = 0, s = 1;
    } else if (b != 0) {
        const bool a_leads = fabs(a) > fabs(b);
        // A power of two scales without rounding.
        const $T size = fmax(fabs(a), fabs(b));
        const int exponent = isfinite(size) ? ilogb(size) : 0;
        const $T x = ldexp(a, -exponent), y = ldexp(b, -exponent);
        const $T length = copysign(sqrt(x * x + y * y), a_leads ? a : b);
        r = ldexp(length, exponent), c = x / length, s = y / length;
        z = a_leads ? s : c != 0 ? 1 / c : 1;
    }
    return which == 0 ? r : which == 1 ? z : which == 2 ? c : s;
}

// a / |a|, for a != 0 of any size.
INLINE ${T}2 direction_${T}2(${T}2 a) {
    const ${T}2 scaled = a / fmax(fabs(a.x), fabs(a.y));
    return scaled / sqrt(scaled.x * scaled.x + scaled.y * scaled.y);
}

// r, b, c, s of LAPACK's zrotg: c is real, and r has the direction of a.
INLINE ${T}2 rotg_${T}2(long which, ${T}2 a, ${T}2 b) {
    ${T}2 r = a, s = 0;
    $T c = 1;
    if (nonzero_${T}2(b)) {
        const $T size = fmax(fmax(fabs(a.x), fabs(a.y)), fmax(fabs(b.x), fabs(b.y)));
        const int exponent = isfinite(size) && size > 0 ? ilogb(size) : 0;
        const ${T}2 x = (${T}2)(ldexp(a.x, -exponent), ldexp(a.y, -exponent));
        const ${T}2 y = (${T}2)(ldexp(b.x, -exponent), ldexp(b.y, -exponent));
        const $T length = sqrt(x.x * x.x + x.y * x.y + (y.x * y.x + y.y * y.y));
        const ${T}2 phase = nonzero_${T}2(a) ? direction_${T}2(a) : (${T}2)(1, 0);
        c = nonzero_${T}2(a) ? hypot(x.x, x.y) / length : 0;
        s = times_${T}2(phase, (${T}2)(y.x, -y.y) / length);
        r = (${T}2)(ldexp(phase.x * length, exponent), ldexp(phase.y * length, exponent));
    }
    return which == 0 ? r : which == 1 ? b : which == 2 ? (${T}2)(c, 0) : s;
}

// d1, d2, x1, flag, h11, h21, h12, h22 of reference BLAS; entries that the flag implies are 0.
INLINE $T rotmg_$T(long which, $T d1, $T d2, $T x1, $T y1) {
    $T flag = -2, h11 = 0, h21 = 0, h12 = 0, h22 = 0;
    const $T p1 = d1 * x1, p2 = d2 * y1;
    const bool x_leads = fabs(p1 * x1) > fabs(p2 * y1);
    if (d1 < 0 || p2 != 0) {
        const $T growth = x_leads ? 1 - p2 / p1 * (-y1 / x1) : 1 + p1 / p2 * (x1 / y1);
        if (d1 < 0 || (x_leads ? !(growth > 0) : p2 * y1 < 0)) {
            flag = -1, d1 = 0, d2 = 0, x1 = 0;  // no rotation exists
        } else if (x_leads) {
            flag = 0, h11 = 1, h21 = -y1 / x1, h12 = p2 / p1, h22 = 1;
            d1 /= growth, d2 /= growth, x1 *= growth;
        } else {
            flag = 1, h11 = p1 / p2, h21 = -1, h12 = 1, h22 = x1 / y1;
            const $T first = d2 / growth;
            d2 = d1 / growth, d1 = first, x1 = y1 * growth;
        }
        // Bring each weight within (2^-24, 2^24), and move the factor into its row of H.
        while (d1 != 0 && isfinite(d1) && (d1 <= 0x1p-24$F || d1 >= 0x1p24$F)) {
            const $T factor = d1 < 1 ? 0x1p-12$F : 0x1p12$F;
            flag = -1, d1 /= factor * factor, x1 *= factor, h11 *= factor, h12 *= factor;
        }
        while (d2 != 0 && isfinite(d2) && (fabs(d2) <= 0x1p-24$F || fabs(d2) >= 0x1p24$F)) {
            const $T factor = fabs(d2) < 1 ? 0x1p-12$F : 0x1p12$F;
            flag = -1, d2 /= factor * factor, h21 *= factor, h22 *= factor;
        }
        if (flag == 0) h11 = 0, h22 = 0;
        if (flag == 1) h21 = 0, h12 = 0;
    }
    const $T results[8] = {d1, d2, x1, flag, h11, h21, h12, h22};
    return results[which];
}
