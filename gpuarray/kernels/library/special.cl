// Special functions of the floating type $T, with SciPy's values at poles and infinities.
// Types: real

INLINE $T expit_$T($T a) {
    const $T small = exp(-fabs(a));
    return (a < 0 ? small : 1) / (1 + small);
}

// With the smaller of p and 1 - p below the bar, nothing cancels, near 1/2 either.
INLINE $T logit_$T($T p) {
    const $T centred = 2 * p - 1;
    const $T smaller = p < 0.5$F ? p : 1 - p;
    const $T size = smaller < $TINY ? -log(smaller) : log1p(fabs(centred) / smaller);
    return copysign(size, centred);
}

// In the lower tail erfc magnifies the rounding of its argument, so its slope takes that back.
INLINE $T ndtr_$T($T a) {
    const $T scale = 0.70710678118654752440$F;
    const $T scale_error = fma(-scale, scale, 0.5$F) * scale;
    const $T scaled = -a * scale;
    const $T error = fma(-a, scale, -scaled) - a * scale_error;
    const $T tail = erfc_$T(scaled) / 2;
    return scaled > 1 && scaled < 30 ? tail - tail * (2 * scaled * error) : tail;
}

// The power series, or for large arguments the asymptotic one. Both have positive terms.
INLINE $T i0_$T($T a) {
    const $T size = fabs(a);
    const bool large = size > -log($EPSILON) / 2 + 1;
    $T term = 1;
    $T sum = 1;
    for (int k = 1; k < 40 && term > sum * ($EPSILON / 4); k++) {
        term *= large ? (2 * k - 1) * (2 * k - 1) / (8 * k * size) : size * size / (4 * k * k);
        sum += term;
    }
    const $T root = exp(size / 2);
    return large ? root * (sum / sqrt(2 * $PI) / sqrt(size)) * root : sum;
}
