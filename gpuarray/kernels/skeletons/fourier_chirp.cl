// Bluestein's chirp: exp(pi i k^2 / n) for -n < k < args.ahead, wrapped around args.padded places,
// with zeros in any gap. $T is the complex type, and $R its real counterpart.

typedef struct {
    long n, ahead, padded;
} args_t;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fourier_chirp(global $T *chirp, const args_t args) {
    const long place = (long)get_group_id(0) * GROUP + get_local_id(0), turn = 2 * args.n;
    if (place >= args.padded) return;
    const ulong k = place < args.ahead ? place : args.padded - place;
    const $T root = unit_root(k * k % turn, turn, 1 / ($R)turn);
    chirp[place] = k < args.n ? ($T)(root.x, -root.y) : ($T)(0, 0);
}
