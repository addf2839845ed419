// Folds values of type $T with a row of the operation table.
// $identity is the neutral value, and $combined is the row's C for the operands a and b.
// Every reducer defines acc_t, identity, include, merge and conclude. `include` sees rising
// positions; `merge` sees its operands in no particular order.

typedef $T acc_t;

INLINE acc_t identity(void) {
    return $identity;
}

INLINE acc_t merge(acc_t a, acc_t b) {
    return $combined;
}

INLINE acc_t include(acc_t acc, $T value, index_t position) {
    return merge(acc, value);
}

INLINE $T conclude(acc_t acc) {
    return acc;
}
