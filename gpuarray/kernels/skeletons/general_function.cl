// One copy of a long built-in function for all the cases of general.cl, which then builds sooner.

NOINLINE __attribute__((overloadable)) $T one_$name($parameters) {
    return $name($arguments);
}
