// Jacobi's method for square matrices of at most SIDE rows, an even number. Each has a work-group,
// or with ALONE a work-item.
// Disjoint pairs of rows and columns are rotated together until the matrix is diagonal. HERMITIAN
// reads the lower triangle, and gives ascending eigenvalues and `right`. Otherwise the rows have
// rotations of their own, and this gives `left`, descending singular values, and the adjoint of
// `right`. The input has any strides. The values are NaN if it isn't finite, or doesn't converge.

#define MOST_SWEEPS 60

#if ALONE
#define HELD private
#undef EACH
#define EACH(index, count) for (int index = 0; index < (count); index++)
#undef MEET
#define MEET()
#else
#define HELD local
#endif

typedef struct {
    long matrices, left, values, right;
    long step, row, column, side, stack;
} args_t;

// The matrix [[c, s], [-conj(s), c]].
typedef struct {
    $T s;
    $R c;
} rotation_t;

INLINE $R size_of($T a) {
    return PARTS == 2 ? hypot(REAL(a), IMAG(a)) : fabs(REAL(a));
}

INLINE $T phase_of($T a) {
    return size_of(a) > $TINY / $EPSILON ? a / size_of(a) : NUMBER(($R)1);
}

// The smaller rotation that makes [[a, b], [conj(b), d]] diagonal.
INLINE rotation_t diagonalising($R a, $T b, $R d) {
    const $R gap = (d - a) / 2, divisor = fabs(gap) + hypot(gap, size_of(b));
    const $T tangent = divisor > $TINY ? b / copysign(divisor, gap) : ZERO;
    rotation_t rotation;
    rotation.c = 1 / sqrt(1 + squared_size(tangent));
    rotation.s = tangent * rotation.c;
    return rotation;
}

// A row of two elements, times the rotation.
INLINE void rotate_pair($R c, $T s, private $T *p, private $T *q) {
    const $T first = *p, second = *q;
    *p = plus_product(first * c, -conjugated(s), second);
    *q = plus_product(second * c, s, first);
}

INLINE void rotate_held($R c, $T s, HELD $T *p, HELD $T *q) {
    $T first = *p, second = *q;
    rotate_pair(c, s, &first, &second);
    *p = first, *q = second;
}

KERNEL rotate_to_diagonal(
    const global $T *matrices, global $T *left, global $R *values, global $T *right,
    const args_t args
) {
    HELD $T a[SIDE][SIDE + 1], v[SIDE][SIDE + 1], u[HERMITIAN ? 1 : SIDE][SIDE + 1];
    HELD $T sines[2][SIDE / 2];
    HELD $R cosines[2][SIDE / 2], sizes[SIDE];
    HELD int firsts[SIDE / 2], seconds[SIDE / 2], rotated[SIDE / 2];
    const long matrix = ALONE ? get_global_id(0) : group_number(GROUP);
    if (ALONE && matrix >= args.stack) return;
    const int side = args.side, pairs = (side + 1) / 2, rounds = 2 * pairs - 1;
    matrices += args.matrices + matrix * args.step;
    EACH(i, side) {
        $R largest = 0;
        for (int k = 0; k < (HERMITIAN ? i + 1 : side); k++) {
            $T value = matrices[i * args.row + k * args.column];
            if (HERMITIAN && k == i) value = NUMBER(REAL(value));
            if (HERMITIAN) a[k][i] = conjugated(value);
            a[i][k] = value;
            largest = fmax(largest, weight_of(value));
        }
        sizes[i] = largest;
    }
    MEET();
    $R largest = 0;
    for (int i = 0; i < side; i++) largest = fmax(largest, sizes[i]);
    const bool finite = largest < INFINITY;
    const int exponent = finite && largest > 0 ? clamp(ilogb(largest), ilogb($TINY), -ilogb($TINY)) : 0;
    const $R shrunk = ldexp(($R)1, -exponent);
    EACH(e, side * SIDE) {
        const int i = e / SIDE, k = e % SIDE;
        if (k >= side) continue;
        a[i][k] = finite ? a[i][k] * shrunk : ZERO;
        v[i][k] = NUMBER(($R)(i == k));
        if (!HERMITIAN) u[i][k] = NUMBER(($R)(i == k));
    }
    MEET();

    int quiet = 0;  // rounds since the last rotation
    for (int turn = 0; turn < MOST_SWEEPS * rounds && quiet < rounds; turn++) {
        EACH(pair, pairs) {
            const int one = (turn + pair) % rounds;
            const int other = pair == 0 ? rounds : (turn + rounds - pair) % rounds;
            const int p = min(one, other), q = min(max(one, other), side - 1);
            $T pp = a[p][p], pq = a[p][q], qp = a[q][p], qq = a[q][q];
            const $R beside = fmax(weight_of(pp) * weight_of(qq), $EPSILON * $EPSILON);
            const $R off = fmax(squared_size(pq), squared_size(qp));
            const bool wanted = max(one, other) < side && off > $EPSILON * $EPSILON / 4 * beside;
            rotation_t columns, rows;
            if (HERMITIAN) {
                columns = diagonalising(REAL(pp), pq, REAL(qq));
                rows.c = columns.c, rows.s = columns.s;
            } else {
                // Once the two columns are orthogonal, the longer one gives the rows' rotation.
                const $T along = plus_product(product_of(conjugated(pp), pq), conjugated(qp), qq);
                columns = diagonalising(
                    squared_size(pp) + squared_size(qp), along, squared_size(pq) + squared_size(qq)
                );
                rotate_pair(columns.c, columns.s, &pp, &pq);
                rotate_pair(columns.c, columns.s, &qp, &qq);
                const $R first = squared_size(pp) + squared_size(qp);
                const $R second = squared_size(pq) + squared_size(qq);
                const $R length = sqrt(fmax(first, second));
                const $T on = first >= second ? pp : conjugated(qq);
                rows.c = size_of(on) / length;
                rows.s = product_of(first >= second ? -conjugated(qp) : pq, phase_of(on)) / length;
            }
            firsts[pair] = p, seconds[pair] = q, rotated[pair] = wanted;
            cosines[0][pair] = columns.c, sines[0][pair] = columns.s;
            cosines[1][pair] = rows.c, sines[1][pair] = rows.s;
        }
        MEET();
        quiet++;
        for (int pair = 0; pair < pairs; pair++) quiet = rotated[pair] ? 0 : quiet;
        EACH(e, pairs * SIDE) {
            const int pair = e / SIDE, i = e % SIDE, p = firsts[pair], q = seconds[pair];
            if (i >= side || !rotated[pair]) continue;
            rotate_held(cosines[0][pair], sines[0][pair], &a[i][p], &a[i][q]);
            rotate_held(cosines[0][pair], sines[0][pair], &v[i][p], &v[i][q]);
            if (!HERMITIAN) rotate_held(cosines[1][pair], sines[1][pair], &u[i][p], &u[i][q]);
        }
        MEET();
        EACH(e, pairs * SIDE) {
            const int pair = e / SIDE, k = e % SIDE, p = firsts[pair], q = seconds[pair];
            if (k >= side || !rotated[pair]) continue;
            rotate_held(cosines[1][pair], conjugated(sines[1][pair]), &a[p][k], &a[q][k]);
            if (k == p) a[q][k] = ZERO;
            if (k == q) a[p][k] = ZERO;
        }
        MEET();
    }

    // Rounded rotations are not quite unitary, which has stretched the vectors and the values alike.
    EACH(k, side) {
        $R left_length = 0, right_length = 0;
        for (int i = 0; i < side; i++) {
            right_length += squared_size(v[i][k]);
            left_length += squared_size(HERMITIAN ? v[i][k] : u[i][k]);
        }
        left_length = sqrt(left_length), right_length = sqrt(right_length);
        for (int i = 0; i < side; i++) {
            v[i][k] /= right_length;
            if (!HERMITIAN) u[i][k] /= left_length;
        }
        sizes[k] = (HERMITIAN ? REAL(a[k][k]) : -size_of(a[k][k])) / (left_length * right_length);
    }
    MEET();
    left += args.left + matrix * side * side;
    right += args.right + matrix * side * side;
    EACH(k, side) {
        int rank = 0;
        for (int i = 0; i < side; i++) rank += sizes[i] < sizes[k] || (sizes[i] == sizes[k] && i < k);
        const $R value = ldexp(HERMITIAN ? sizes[k] : -sizes[k], exponent);
        values[args.values + matrix * side + rank] = finite && quiet == rounds ? value : NAN;
        for (int i = 0; i < side; i++) {
            if (HERMITIAN) {
                right[i * side + rank] = v[i][k];
            } else {
                left[i * side + rank] = product_of(u[i][k], phase_of(a[k][k]));
                right[rank * side + i] = conjugated(v[i][k]);
            }
        }
    }
}
