// Gaussian elimination with partial pivoting in a panel of at most WIDTH dense columns, by Crout's
// method. A work-group takes one matrix. The pivots are also stored apart, negated where rows were
// exchanged. For each of the top rows, `moves` gets where it comes from and where its old one goes.

#define BUNCH 4  // loads that are under way together
#define FAN 4  // candidates that a member compares in a round

typedef struct {
    long panel, pivots, moves;
    long panel_step, pivots_step, pitch, rows, width;
} args_t;

INLINE int exchanged(int row, int a, int b) {
    return row == a ? b : row == b ? a : row;
}

KERNEL eliminate_panel(global $T *panel, global $T *pivots, global int *moves, const args_t args) {
    local $T upper[WIDTH][WIDTH + 1], pivot_row[WIDTH];
    local $R weights[GROUP];
    local int candidates[GROUP], chosen[WIDTH];
    const long matrix = group_number(GROUP), pitch = args.pitch;
    const int self = get_local_id(0), rows = args.rows, width = args.width;
    panel += args.panel + matrix * args.panel_step;
    pivots += args.pivots + matrix * args.pivots_step;
    moves += args.moves + matrix * 2 * WIDTH;
    $T divisor = ZERO;  // the last pivot, by which its column is divided on the next one's way
    for (int j = 0; j < width; j++) {
        $R best = -1;
        int candidate = j;
        for (int row = self + (j - self + GROUP - 1) / GROUP * GROUP; row < rows; row += GROUP) {
            global $T *own = panel + row;
            $T value = own[j * pitch];
            if (j > 0) {
                const $T last = own[(j - 1) * pitch];
                $T sum = ZERO;
                for (int first = 0; first < j - 1; first += BUNCH) {
                    $T lower[BUNCH];
                    #pragma unroll
                    for (int k = 0; k < BUNCH; k++) {
                        lower[k] = first + k < j - 1 ? own[(first + k) * pitch] : ZERO;
                    }
                    #pragma unroll
                    for (int k = 0; k < BUNCH; k++) {
                        if (first + k < j - 1) sum = plus_product(sum, lower[k], upper[first + k][j]);
                    }
                }
                const $T factor = divided(last, divisor);
                value -= plus_product(sum, factor, upper[j - 1][j]);
                own[(j - 1) * pitch] = factor;
                own[j * pitch] = value;
            }
            if (weight_of(value) > best) best = weight_of(value), candidate = row;
        }
        weights[self] = best;
        candidates[self] = candidate;
        MEET();
        for (int left = GROUP; left > 1; left = (left + FAN - 1) / FAN) {
            const int apart = (left + FAN - 1) / FAN;
            if (self < apart) {
                #pragma unroll
                for (int n = 1; n < FAN; n++) {
                    const int other = self + n * apart < left ? self + n * apart : self;
                    const $R weight = weights[other];
                    const int row = candidates[other];
                    if (weight > best || (weight == best && row < candidate)) {
                        best = weight, candidate = row;
                    }
                }
                weights[self] = best;
                candidates[self] = candidate;
            }
            MEET();
        }
        const int row = candidates[0];
        EACH(column, width) {
            const $T top = panel[column * pitch + j];
            pivot_row[column] = panel[column * pitch + row];
            panel[column * pitch + row] = top;
        }
        MEET();
        divisor = as_divisor(pivot_row[j]);
        EACH(column, width) {
            $T sum = ZERO;
            #pragma unroll 4
            for (int k = 0; k < (column > j ? j : 0); k++) {
                sum = plus_product(sum, pivot_row[k], upper[k][column]);
            }
            const $T value = pivot_row[column] - sum;
            panel[column * pitch + j] = value;
            upper[j][column] = value;
            if (column == j) chosen[j] = row, pivots[j] = row == j ? value : ZERO - value;
        }
        MEET();
    }
    EACH(below, rows - width) {
        global $T *own = panel + ((width - 1) * pitch + width + below);
        *own = divided(*own, divisor);
    }
    EACH(row, width) {
        int source = row, destination = row;
        for (int j = 0; j < width; j++) {
            source = exchanged(source, width - 1 - j, chosen[width - 1 - j]);
            destination = exchanged(destination, j, chosen[j]);
        }
        moves[2 * row] = source;
        moves[2 * row + 1] = destination;
    }
}
