// The order of a sort for the type $T: NaN comes after every number.
// Types: integer, real

INLINE bool precedes_$T($T a, $T b) {
    return (a < b) | ((b != b) & (a == a));
}

INLINE bool holds_nan_$T($T a) {
    return a != a;
}
