// One call of a user's function, so that the compiler judges it apart from any other work.
//   $operands   declares its arguments

kernel void trial(global $result *data, const ulong unused) {
    $operands
    *data = $call;
}
