// Folds values of type $T with a row of the operation table.
// $identity is the neutral value, and $combined is the row's C for the operands a and b.
// Every reducer defines acc_t, identity, merge and conclude, and `include`, which adds an element
// to a short run. A run is an acc_t too, unless the reducer defines run_t, empty_run and close_run
// and sets OWN_RUNS. `include` sees rising positions; `merge` sees its operands in any order.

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
