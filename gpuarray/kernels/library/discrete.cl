// Discrete distributions, computed in the floating type $T, and those that are mixtures over one.
// $F is the suffix of its literals. The conventions are those of continuous.cl.
// A count is a whole number near the mean plus an offset, so that a float reaches every integer.
// Types: real

// The logarithm of Poisson's probability of k, which is `excess` above the mean. With Stirling's
// series the large terms cancel before they are computed. Copies of its exact divisions, like those
// of the search below, would keep Intel's GPU compiler busy for minutes.
NOINLINE $T log_poisson_$T($T k, $T excess, $T mean) {
    if (k < 16) {
        $T factorial = 1;
        for (int j = 2; j <= k; j++) factorial *= j;
        return k * log(mean) - mean - log(factorial);
    }
    const $T y = 1 / (k * k), v = excess / (k + mean), w = v * v;
    const $T series = (1 / 12.0$F - y * (1 / 360.0$F - y * (1 / 1260.0$F - y / 1680))) / k;
    const $T deviance = fabs(v) < 0.01$F
        ? excess * v + 2 * k * v * w * (1 / 3.0$F + w * (1 / 5.0$F + w / 7))
        : k * log1p(excess / mean) - excess;
    return -deviance - log(6.283185307179586$F * k) / 2 - series;
}

// Walks up from 0, whose probability is `first`. That of k is (a / k - b) times the one before.
// Rounding may leave a uniform value beyond their sum, and then another is drawn.
INLINE long next_by_search_$T(stream_t *stream, $T first, $T a, $T b, long most) {
    for (int attempt = 0; attempt < 200; attempt++) {
        $T u = unit_fraction_$T(next_block(stream).x), mass = first;
        #pragma unroll 1
        for (int k = 0; k <= min(most, 100L); k++) {
            if (u < mass) return k;
            u -= mass;
            mass *= a / (k + 1) - b;
        }
    }
    return 0;
}

// Hoermann's transformed rejection, PTRS (1993), for means from 10 up.
INLINE long next_poisson_$T(stream_t *stream, $T mean) {
    if (mean < 10) return next_by_search_$T(stream, exp(-mean), mean, 0, LONG_MAX);
    if (!(mean < 0x1p63$F)) return LONG_MAX;
    const $T whole = floor(mean), part = mean - whole;
    const $T b = 0.931$F + 2.53$F * sqrt(mean), a = 0.02483$F * b - 0.059$F;
    const $T height = 1.1239$F + 1.1328$F / (b - 3.4$F), sure = 0.9277$F - 3.6224$F / (b - 2);
    for (int attempt = 0; attempt < 200; attempt++) {
        const ulong2 bits = next_block(stream);
        const $T u = inside_$T(bits.x) - 0.5$F, v = inside_$T(bits.y), edge = 0.5$F - fabs(u);
        const $T offset = floor((2 * a / edge + b) * u + part + 0.43$F);
        if (offset < -whole || (edge < 0.013$F && v > edge)) continue;
        if ((edge >= 0.07$F && v <= sure)
            || log(v * height / (a / (edge * edge) + b))
                <= log_poisson_$T(whole + offset, offset - part, mean)) {
            return add_sat((long)whole, (long)offset);
        }
    }
    return (long)whole;
}

// But for a constant, a binomial probability is Poisson's of the successes times that of the
// failures.
INLINE $T log_binomial_$T(long k, long n, $T excess, $T mean) {
    return log_poisson_$T(k, excess, mean) + log_poisson_$T(n - k, -excess, n - mean);
}

// Hoermann's BTRS (1993) for means from 10 up. p is at most a half.
INLINE long next_binomial_$T(stream_t *stream, long n, $T p) {
    const $T mean = n * p, odds = p / (1 - p);
    if (mean < 10) return next_by_search_$T(stream, exp(n * log1p(-p)), odds * n + odds, odds, n);
    const long whole = (long)mean;
    const $T part = mean - whole, deviation = sqrt(mean * (1 - p)), mode = floor(part + p);
    const $T b = 1.15$F + 2.53$F * deviation, a = 0.0248$F * b + 0.01$F * p - 0.0873$F;
    const $T height = (2.83$F + 5.1$F / b) * deviation, sure = 0.92$F - 4.2$F / b;
    for (int attempt = 0; attempt < 200; attempt++) {
        const ulong2 bits = next_block(stream);
        const $T u = inside_$T(bits.x) - 0.5$F, v = inside_$T(bits.y), edge = 0.5$F - fabs(u);
        const $T offset = floor((2 * a / edge + b) * u + part + 0.5$F);
        const long k = add_sat(whole, to_long_$T(offset));
        if (k < 0 || k > n) continue;
        if ((edge >= 0.07$F && v <= sure)
            || log(v * height / (a / (edge * edge) + b))
                <= log_binomial_$T(k, n, offset - part, mean)
                    - log_binomial_$T(whole + (long)mode, n, mode - part, mean)) {
            return k;
        }
    }
    return whole;
}

// The two cells of one row of the table, as a binomial probability.
INLINE $T log_hypergeometric_$T(long k, $T excess, long good, long bad, long drawn, $T share) {
    return log_binomial_$T(k, drawn, excess, drawn * share)
        + log_binomial_$T(good - k, good + bad - drawn, -excess, (good + bad - drawn) * share);
}

// Stadlober's ratio of uniforms (1990). At most half of the items are good, and at most half drawn.
INLINE long next_hypergeometric_$T(stream_t *stream, long good, long bad, long drawn) {
    if (good == 0 || drawn == 0) return 0;
    const long all = good + bad, whole = drawn * good / all;
    const long mode = (drawn + 1) * (good + 1) / (all + 2);
    const $T share = ($T)good / all, part = ($T)(drawn * good - whole * all) / all;
    const $T variance = drawn * share * (1 - share) * (all - drawn) / (all - 1);
    const $T width = 1.7155277699214135$F * sqrt(variance + 0.5$F) + 0.8989161620588988$F;
    const $T peak = log_hypergeometric_$T(mode, mode - whole - part, good, bad, drawn, share);
    for (int attempt = 0; attempt < 1000; attempt++) {
        const ulong2 bits = next_block(stream);
        const $T u = inside_$T(bits.x);
        const $T offset = floor(part + 0.5$F + width * (inside_$T(bits.y) - 0.5$F) / u);
        const long k = add_sat(whole, to_long_$T(offset));
        if (k < 0 || k > min(good, drawn)) continue;
        const $T chance = log_hypergeometric_$T(k, offset - part, good, bad, drawn, share);
        if (2 * log(u) <= chance - peak) return k;
    }
    return mode;
}

INLINE long sample_poisson_$T(stream_t stream, $T lam) {
    return next_poisson_$T(&stream, lam);
}

INLINE long sample_binomial_$T(stream_t stream, long n, $T p) {
    const long rarer = next_binomial_$T(&stream, n, fmin(p, 1 - p));
    return p > 0.5$F ? n - rarer : rarer;
}

INLINE long sample_hypergeometric_$T(stream_t stream, long good, long bad, long drawn) {
    const long left = good + bad - drawn, fewer = min(drawn, left);
    const long rarer = next_hypergeometric_$T(&stream, min(good, bad), max(good, bad), fewer);
    const long found = good <= bad ? rarer : fewer - rarer;
    return drawn <= left ? found : good - found;
}

INLINE long sample_negative_binomial_$T(stream_t stream, $T n, $T p) {
    const $T mean = next_gamma_$T(&stream, n) * ((1 - p) / p);
    return next_poisson_$T(&stream, mean);
}

// Trials up to the first success, given the logarithm of the chance of a failure.
INLINE long next_geometric_$T(stream_t *stream, $T log_failure) {
    const $T failures = next_exponential_$T(stream) / fabs(log_failure);
    return failures < 0x1p63$F ? (long)failures + 1 : LONG_MAX;
}

INLINE long sample_geometric_$T(stream_t stream, $T p) {
    return next_geometric_$T(&stream, log1p(-p));
}

// A geometric variate whose chance of success is (1 - p)^u (Kemp, 1981).
INLINE long sample_logseries_$T(stream_t stream, $T p) {
    const $T success = exp(log1p(-p) * inside_$T(next_block(&stream).x));
    return next_geometric_$T(&stream, log1p(-success));
}

// Devroye's rejection from a Pareto distribution (1986), which is cut off where int64 ends.
INLINE long sample_zipf_$T(stream_t stream, $T a) {
    const $T power = fmin(a - 1, 1000), reach = expm1(-43.668$F * power);
    const $T first = expm1(-0.6931471805599453$F * power);
    for (int attempt = 0; attempt < 200; attempt++) {
        const ulong2 bits = next_block(&stream);
        const $T k = floor(exp(-log1p(reach * inside_$T(bits.x)) / power));
        if (k < 0x1p63$F && inside_$T(bits.y) * k * expm1(-power * log1p(1 / k)) >= first) return k;
    }
    return 1;
}

INLINE $T next_noncentral_$T(stream_t *stream, $T df, $T nonc) {
    // Beyond int64 the variate is its mean to within 10^-9.
    const $T extra = nonc < 0x1p63$F ? ($T)next_poisson_$T(stream, nonc / 2) : nonc / 2;
    return 2 * next_gamma_$T(stream, df / 2 + extra);
}

INLINE $T sample_noncentral_chisquare_$T(stream_t stream, $T df, $T nonc) {
    return next_noncentral_$T(&stream, df, nonc);
}

INLINE $T sample_noncentral_f_$T(stream_t stream, $T dfnum, $T dfden, $T nonc) {
    const $T above = next_noncentral_$T(&stream, dfnum, nonc) / dfnum;
    return above / (2 * next_gamma_$T(&stream, dfden / 2) / dfden);
}
