// Householder's reflections, with LAPACK's signs, in a panel of at most WIDTH columns whose rows are
// dense. Turn j applies reflection j - 1, and adds up what reflection j needs: the products of its
// column with every column. Work-groups take args.chunk rows each, and pass their sums and the row
// at the top through `notes`. So if a matrix has several, each turn is a launch.
//
// The first args.steps columns become the reflections' vectors V, with their ones and zeros, and the
// top rows go to `upper`. The product of the reflections is I - V T V^H, and `weights` gets T.
// The columns are scaled so that sums of squares don't overflow.

#define LANES ((GROUP + WIDTH - 1) / WIDTH)
#define BUNCH 8  // loads that are under way together
#define TILE (LANES * BUNCH * 4)

typedef struct {
    long panel, upper, weights, notes;
    long first, last;
    long panel_step, upper_step, weights_step, pitch, rows, width, steps, chunk, groups;
} args_t;

KERNEL reflect_panel(
    global $T *panel, global $T *upper, global $T *weights, global $T *notes, const args_t args
) {
    local $T sums[LANES][WIDTH], totals[WIDTH], top[WIDTH], dots[WIDTH], amounts[WIDTH];
    local $T vector[TILE], coming[TILE];
    const long matrix = group_number(GROUP) / args.groups, pitch = args.pitch;
    const int groups = args.groups, group = group_number(GROUP) - matrix * groups;
    const int width = args.width, noted = (groups + 1) * WIDTH;
    const long start = group * args.chunk, end = min(start + args.chunk, args.rows);
    panel += args.panel + matrix * args.panel_step;
    upper += args.upper + matrix * args.upper_step;
    weights += args.weights + matrix * args.weights_step;
    notes += args.notes + matrix * 2 * noted;
    for (int turn = args.first; turn <= args.last; turn++) {
        const int j = turn - 1;
        const global $T *earlier = notes + (turn + 1) % 2 * noted;
        global $T *later = notes + turn % 2 * noted;
        EACH(e, LANES * WIDTH) {
            const int lane = e / WIDTH, column = e % WIDTH;
            const bool wanted = j >= 0 && column < width;
            $T sum = ZERO;
            #pragma unroll 8
            for (int n = lane; n < (wanted ? groups : 0); n += LANES) sum += earlier[n * WIDTH + column];
            sums[lane][column] = sum;
            if (lane == 0) top[column] = wanted ? earlier[groups * WIDTH + column] : ZERO;
        }
        MEET();
        EACH(column, WIDTH) {
            $T total = ZERO;
            for (int lane = 0; lane < LANES; lane++) total += sums[lane][column], sums[lane][column] = ZERO;
            totals[column] = total;
        }
        MEET();
        const $T alpha = top[max(j, 0)];
        const $R tail = REAL(totals[max(j, 0)]), squares = squared_size(alpha) + tail;
        // Squares that have lost digits to underflow would make a reflection that isn't unitary.
        const bool reflects = !(tail == 0 && IMAG(alpha) == 0) && !(squares < $TINY / $EPSILON);
        const $R beta = reflects ? -copysign(sqrt(squares), REAL(alpha)) : REAL(alpha);
        const $T tau = reflects ? (NUMBER(beta) - alpha) / beta : ZERO;
        const $T scale = reflects ? divided(NUMBER(($R)1), alpha - NUMBER(beta)) : ZERO;
        EACH(column, width) {
            dots[column] = plus_product(top[column], conjugated(scale), totals[column]);
            amounts[column] = reflects ? product_of(conjugated(tau), dots[column]) : ZERO;
            if (group == 0 && j >= 0 && column >= j) {
                upper[j * pitch + column] = column == j ? NUMBER(beta) : top[column] - amounts[column];
                panel[j * pitch + column] = NUMBER(($R)(column == j));
            }
        }
        MEET();
        for (long base = start; base < end; base += TILE) {
            const int count = min(end - base, (long)TILE);
            EACH(i, count) {
                const long row = base + i;
                const global $T *own = panel + row * pitch;
                const $T v = j >= 0 && row > j ? product_of(own[j], scale) : ZERO;
                vector[i] = v;
                coming[i] = ZERO;
                if (turn < args.steps && row > turn) {
                    coming[i] = conjugated(plus_product(own[turn], -v, amounts[turn]));
                }
            }
            MEET();
            EACH(e, LANES * WIDTH) {
                const int lane = e / WIDTH, column = e % WIDTH;
                const int skipped = max(turn - base, 0L);  // rows that are done
                global $T *own = panel + (base * pitch + column);
                $T sum = ZERO;
                for (int first = lane; first < (column < width ? count : 0); first += LANES * BUNCH) {
                    $T values[BUNCH];
                    #pragma unroll
                    for (int n = 0; n < BUNCH; n++) {
                        const int i = first + n * LANES;
                        values[n] = i >= skipped && i < count ? own[i * pitch] : ZERO;
                    }
                    #pragma unroll
                    for (int n = 0; n < BUNCH; n++) {
                        const int i = first + n * LANES;
                        if (i >= skipped && i < count) {
                            $T value = values[n];
                            if (column > j) value = plus_product(value, -vector[i], amounts[column]);
                            if (column == j) value = vector[i];
                            if (column >= j && j >= 0) own[i * pitch] = value;
                            if (base + i == turn) later[groups * WIDTH + column] = value;
                            else sum = plus_product(sum, coming[i], value);
                        }
                    }
                }
                sums[lane][column] += sum;
            }
            MEET();
        }
        EACH(column, width) {
            $T total = ZERO;
            for (int lane = 0; lane < LANES; lane++) total += sums[lane][column];
            later[group * WIDTH + column] = total;
            if (group == groups - 1 && column <= j) {
                global $T *row = weights + column * WIDTH;
                $T sum = ZERO;
                #pragma unroll 8
                for (int k = column; k < j; k++) sum = plus_product(sum, row[k], conjugated(dots[k]));
                row[j] = column == j ? tau : product_of(-tau, sum);
            }
        }
        MEET();
    }
}
