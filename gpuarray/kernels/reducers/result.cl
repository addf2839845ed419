// Completes a reducer for the reduce skeleton.
//   $scaled    C for `value`, given the reducer's `total` and the `divisor`
//   $result    C that converts `value`, of type $Concluded, to the type $Result

#ifndef OWN_RUNS
typedef acc_t run_t;

INLINE run_t empty_run(void) {
    return identity();
}

INLINE acc_t close_run(run_t run) {
    return run;
}
#endif

INLINE $Result result_of(acc_t acc, long divisor) {
    const $Concluded total = conclude(acc), value = $scaled;
    return $result;
}
