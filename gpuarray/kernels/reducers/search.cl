// The position of the extreme value of type $T. The first NaN wins, then the first of equals.
// $worst is the value that beats nothing. $a_beats_b and $a_is_nan are C for operands a and b.

typedef struct {
    $T value;
    index_t position;
} acc_t;

#define NOWHERE (INDEX_BITS == 32 ? INT_MAX : LONG_MAX)

INLINE acc_t identity(void) {
    const acc_t none = {$worst, NOWHERE};
    return none;
}

INLINE bool is_nan($T a) {
    return $a_is_nan;
}

INLINE bool beats($T a, $T b) {
    return (($a_beats_b) | is_nan(a)) & !is_nan(b);
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    const bool wins = beats(value, acc.value);
    acc.value = wins ? value : acc.value;
    acc.position = wins ? position : acc.position;
    return acc;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    const bool wins = beats(b.value, a.value) | (!beats(a.value, b.value) & (b.position < a.position));
    a.value = wins ? b.value : a.value;
    a.position = wins ? b.position : a.position;
    return a;
}

// If no element beat the worst value, they all equal it.
INLINE long conclude(acc_t acc) {
    return acc.position == NOWHERE ? 0 : acc.position;
}
