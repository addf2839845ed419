// exp(-2 pi i m / n) for 0 <= m < n, where `inverse` is 1 / n, with the real parts in .lo.
// Whole quarter turns are taken off in integers, which is exact. Taylor's series then needs few
// terms and no table, and is equally accurate on every device.
//   $name         of the function
//   $R, $F        the real type, and the suffix of its literals
//   $X, $I, $Z    scalars or vectors: of $R, of indices, and of complex numbers

INLINE $Z $name($I m, index_t n, $R inverse) {
    const $X quarters = rint(convert_$X(m) * (4 * inverse));
    // 4 m may overflow, so this wraps. The difference is small.
    const $I rest = as_$I(4 * as_u$I(m) - convert_u$I(quarters) * as_u$I(($I)(n)));
    const $X x = convert_$X(rest) * inverse * 1.5707963267948966$F, y = -x * x;
    $X s = 1 / 362880.0$F, c = 1 / 3628800.0$F;
#define TERM(sum, factorial) sum = fma(sum, y, ($X)(1 / factorial))
    if (sizeof($R) == 8) {
        s = 1 / 355687428096000.0$F, c = 1 / 20922789888000.0$F;
        TERM(s, 1307674368000.0$F), TERM(c, 87178291200.0$F);
        TERM(s, 6227020800.0$F), TERM(c, 479001600.0$F);
        TERM(s, 39916800.0$F), TERM(c, 3628800.0$F);
        TERM(s, 362880.0$F);
    }
    TERM(c, 40320.0$F), TERM(s, 5040.0$F), TERM(c, 720.0$F), TERM(s, 120.0$F);
    TERM(c, 24.0$F), TERM(s, 6.0$F), TERM(c, 2.0$F), TERM(c, 1.0$F);
#undef TERM
    s = fma(s, x * y, x);
    const $X away = fabs(quarters - 2);  // from half a turn
    const $X along = away == 1 ? -s : c, across = away == 1 ? c : s;
    const $X sign = quarters == 2 || quarters == 3 ? ($X)(-1) : ($X)(1);
    return ($Z)(sign * along, -sign * across);
}
