// Gaussian elimination with partial pivoting of matrices with SIDE rows, each in the registers of one
// work-item, which then solves for args.count right-hand sides. The inputs have any strides, and the
// results are dense. A pivot is negated where rows were exchanged.

#define UNROLLED(index, start) _Pragma("unroll") for (int index = start; index < SIDE; index++)

typedef struct {
    long matrices, sides, solutions, pivots;
    long matrix_step, matrix_row, matrix_column, sides_step, sides_row, sides_column;
    long stack, count;
} args_t;

INLINE void exchange_if(bool wanted, private $T *a, private $T *b) {
    const $T first = *a, second = *b;
    *a = wanted ? second : first;
    *b = wanted ? first : second;
}

KERNEL solve_small(
    const global $T *matrices, const global $T *sides, global $T *restrict solutions,
    global $T *restrict pivots, const args_t args
) {
    const long matrix = get_global_id(0);
    if (matrix >= args.stack) return;
    matrices += args.matrices + matrix * args.matrix_step;
    sides += args.sides + matrix * args.sides_step;
    solutions += args.solutions + matrix * SIDE * args.count;
    $T a[SIDE][SIDE];
    int chosen[SIDE];
    UNROLLED(i, 0) UNROLLED(k, 0) a[i][k] = matrices[i * args.matrix_row + k * args.matrix_column];
    UNROLLED(j, 0) {
        $R best = weight_of(a[j][j]);
        int row = j;
        UNROLLED(i, 0) if (i > j && weight_of(a[i][j]) > best) best = weight_of(a[i][j]), row = i;
        chosen[j] = row;
        UNROLLED(i, 0) UNROLLED(k, 0) if (i > j && k >= j) exchange_if(i == row, &a[j][k], &a[i][k]);
        pivots[args.pivots + matrix * SIDE + j] = row == j ? a[j][j] : ZERO - a[j][j];
        UNROLLED(i, 0) if (i > j) {
            a[i][j] = divided(a[i][j], as_divisor(a[j][j]));
            UNROLLED(k, 0) if (k > j) a[i][k] -= product_of(a[i][j], a[j][k]);
        }
    }
    #pragma unroll 1
    for (long column = 0; column < args.count; column++) {
        $T x[SIDE];
        UNROLLED(i, 0) x[i] = sides[i * args.sides_row + column * args.sides_column];
        UNROLLED(j, 0) {
            UNROLLED(i, 0) if (i > j) exchange_if(i == chosen[j], &x[j], &x[i]);
            UNROLLED(i, 0) if (i > j) x[i] -= product_of(a[i][j], x[j]);
        }
        UNROLLED(turn, 0) {
            const int j = SIDE - 1 - turn;
            x[j] = divided(x[j], a[j][j]);
            UNROLLED(i, 0) if (i < j) x[i] -= product_of(a[i][j], x[j]);
            solutions[j * args.count + column] = x[j];
        }
    }
}
