// The order of a sort for the complex type $T, whose parts are $R: by real parts first. Values
// with a NaN imaginary part come after all numbers, and those with a NaN real part after them.
// Types: complex

INLINE bool precedes_$T($T a, $T b) {
    const int a_nans = 2 * (a.x != a.x) + (a.y != a.y), b_nans = 2 * (b.x != b.x) + (b.y != b.y);
    if (a_nans != b_nans) return a_nans < b_nans;
    return precedes_$R(a.x, b.x) || (!precedes_$R(b.x, a.x) && precedes_$R(a.y, b.y));
}

INLINE bool holds_nan_$T($T a) {
    return (a.x != a.x) | (a.y != a.y);
}
