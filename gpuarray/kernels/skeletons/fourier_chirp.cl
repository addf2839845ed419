// Bluestein's chirp: exp(pi i k^2 / n) for -n < k < args.ahead, wrapped around args.around places,
// with zeros in any gap. Place j is turned by args.twist * j / args.period of a circle backwards,
// and then the places are folded onto the first args.length.
// $T is the complex type, and $R its real counterpart.

typedef struct {
    long n, ahead, around, length, twist, period;
} args_t;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fourier_chirp(global $T *chirp, const args_t args) {
    const long first = (long)get_group_id(0) * GROUP + get_local_id(0), turn = 2 * args.n;
    if (first >= args.length) return;
    $T sum = 0;
    for (long place = first; place < args.around; place += args.length) {
        const ulong k = place < args.ahead ? place : args.around - place;
        if (k >= args.n) continue;
        $T value = unit_root(k * k % turn, turn, 1 / ($R)turn) * ($T)(1, -1);
        if (args.twist) {
            const long angle = (args.twist * place % args.period + args.period) % args.period;
            value = times_$T(value, unit_root(angle, args.period, 1 / ($R)args.period));
        }
        sum += value;
    }
    chirp[first] = sum;
}
