"""Eight NumPy programs from different fields, in the form that `programs.py` takes.

`PROGRAMS[name](np, n)` builds inputs of about n elements, 4096 or more, with the module `np`. It
returns a function that computes a tuple of results and leaves the inputs as they were.
"""

import math

import numpy


def n_body(np, n):
    """Leapfrog a star cluster under softened gravity, with n pairs of stars."""
    rng = numpy.random.default_rng(1)
    count = math.isqrt(n // 3)
    start = np.asarray(rng.standard_normal((count, 3)))
    speed = np.asarray(0.3 * rng.standard_normal((count, 3)))
    mass = np.asarray(rng.uniform(0.5, 1.5, count) / count)
    softening = 0.1

    def separations(pos):
        delta = pos[np.newaxis, :, :] - pos[:, np.newaxis, :]
        return delta, np.sum(delta**2, axis=-1) + softening**2

    def acceleration(pos):
        delta, r2 = separations(pos)
        inv_r3 = r2**-1.5
        np.fill_diagonal(inv_r3, 0.0)
        return np.einsum("ij,ijk->ik", inv_r3 * mass, delta)

    def energy(pos, vel):
        kinetic = 0.5 * np.sum(mass[:, None] * vel**2)
        return kinetic - np.triu(np.outer(mass, mass) / np.sqrt(separations(pos)[1]), 1).sum()

    def run():
        pos = start.copy()
        vel = speed - np.average(speed, axis=0, weights=mass)
        acc = acceleration(pos)
        dt = min(0.01, 0.1 / math.sqrt(np.linalg.norm(acc, axis=1).max()))
        energies = [energy(pos, vel)]
        for step in range(1, 7):
            vel += acc * dt / 2
            pos += vel * dt
            acc = acceleration(pos)
            vel += acc * dt / 2
            if step % 3 == 0:
                energies.append(energy(pos, vel))
        return pos, np.stack(energies), (mass[:, None] * np.cross(pos, vel)).sum(axis=0)

    return run


def edge_detection(np, n):
    """Blur a colour photograph, find its edges, and threshold them by Otsu's method."""
    side = math.isqrt(n // 3)
    rng = numpy.random.default_rng(2)
    tiles = rng.integers(0, 200, (8, 8, 3), dtype=numpy.uint8)
    which = numpy.arange(side) * 8 // side
    noise = rng.integers(0, 56, (side, side, 3), dtype=numpy.uint8)
    photo = np.asarray(tiles[which][:, which] + noise)
    binomial = numpy.array([1, 4, 6, 4, 1]) / 16
    sobel = numpy.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])

    def filtered(image, kernel):
        rows, columns = kernel.shape
        padded = np.pad(image, ((rows // 2,) * 2, (columns // 2,) * 2), mode="reflect")
        out = np.zeros_like(image)
        for (i, j), weight in numpy.ndenumerate(kernel):
            if weight:
                out += weight * padded[i : i + side, j : j + side]
        return out

    def run():
        gray = photo @ np.array([0.25, 0.625, 0.125])
        blurred = filtered(filtered(gray, binomial[None, :]), binomial[:, None])
        gx, gy = filtered(blurred, sobel), filtered(blurred, sobel.T)
        strength = np.sqrt(gx**2 + gy**2)
        levels = np.clip(strength / 2, 0, 255).astype(np.uint8)
        share = np.bincount(levels.ravel(), minlength=256) / levels.size
        weight, moment = np.cumsum(share), np.cumsum(share * np.arange(256))
        between = (moment[-1] * weight - moment) ** 2 / (weight * (1 - weight) + 1e-9)
        threshold = int(between.argmax())
        edges = levels > threshold
        marked = photo.copy()
        marked[edges] = np.array([255, 0, 0], dtype=np.uint8)
        return marked, threshold, edges.mean(), np.abs(np.degrees(np.arctan2(gy, gx)))[edges].mean()

    return run


def ising(np, n):
    """Metropolis sweeps of a periodic Ising lattice, one colour of the chequerboard at a time."""
    side = math.isqrt(n) // 2 * 2
    rng = numpy.random.default_rng(3)
    start = np.asarray(rng.choice(numpy.array([-1, 1], dtype=numpy.int8), (side, side)))
    draws = [np.asarray(rng.random((side, side))) for _ in range(3)]
    i, j = np.indices((side, side))
    black = (i + j) % 2 == 0

    def neighbours(spins):
        return sum(np.roll(spins, shift, axis) for shift in (1, -1) for axis in (0, 1))

    def run():
        spins = start.copy()
        magnetisation, energy, flips = [], [], 0
        for temperature, chance in zip(numpy.linspace(3.0, 2.0, 3), draws, strict=True):
            for colour in (black, ~black):
                cost = 2 * spins * neighbours(spins)
                flip = colour & ((cost <= 0) | (chance < np.exp(-cost / temperature)))
                spins[flip] *= -1
                flips += np.count_nonzero(flip)
            magnetisation.append(abs(spins.mean()))
            energy.append(-(spins * neighbours(spins)).sum() / (2 * spins.size))
        return spins, np.stack(magnetisation), np.var(np.stack(energy)), flips

    return run


def particle_filter(np, n):
    """Locate a robot from its ranges to three beacons, with systematic resampling."""
    count = n // 2
    rng = numpy.random.default_rng(4)
    beacons = numpy.array([[0.0, 0.0], [10.0, 0.0], [5.0, 8.0]])
    track = numpy.array([3.0, 2.0]) + numpy.arange(1, 6)[:, None] * [0.5, 0.25]
    ranges = numpy.linalg.norm(track[:, None] - beacons, axis=2) + rng.normal(0, 0.1, (5, 3))
    prior = np.asarray(rng.normal([3.0, 2.0], 1.0, (count, 2)))
    jitter = [np.asarray(rng.normal(0, 0.1, (count, 2))) for _ in track]

    def run():
        particles, weights = prior.copy(), np.full(count, 1 / count)
        estimates, evidence, resampled = [], 0.0, 0
        for measured, noise in zip(ranges, jitter, strict=True):
            particles += np.array([0.5, 0.25]) + noise
            for (x, y), z in zip(beacons, measured, strict=True):
                distance = np.hypot(particles[:, 0] - x, particles[:, 1] - y)
                weights *= np.exp(-0.5 * ((distance - z) / 0.5) ** 2)
            evidence += math.log(weights.sum())
            weights /= weights.sum()
            estimates.append(weights @ particles)
            if 1 / np.sum(np.square(weights)) < count / 2:
                cumulative = np.cumsum(weights)
                cumulative[-1] = 1.0
                particles = particles[np.searchsorted(cumulative, (np.arange(count) + 0.5) / count)]
                weights.fill(1 / count)
                resampled += 1
        centred = particles - estimates[-1]
        return np.vstack(estimates), (weights * centred.T) @ centred, evidence, resampled

    return run


def seismic_waves(np, n):
    """Send a pulse through layered ground by finite differences, and record it at the surface."""
    side = math.isqrt(n)
    depth, across = np.mgrid[0:side, 0:side]
    velocity = np.where(depth > side // 2 + across // 8, 2500, 1500).astype(np.float32)
    margin = np.minimum(np.minimum(across, side - 1 - across), side - 1 - depth)
    damping = np.exp(-((0.02 * np.maximum(10 - margin, 0)) ** 2)).astype(np.float32)
    phase = (0.35 * (numpy.arange(24) - 8)) ** 2
    wavelet = ((1 - 2 * phase) * numpy.exp(-phase)).astype(numpy.float32)
    spacing = 5.0

    def run():
        dt = 0.5 * spacing / float(velocity.max())
        courant = (velocity[1:-1, 1:-1] * dt / spacing) ** 2
        before, now, after = (np.zeros((side, side), dtype=np.float32) for _ in range(3))
        traces = np.empty((len(wavelet), len(range(0, side, 4))), dtype=np.float32)
        for step, amplitude in enumerate(wavelet):
            centre = now[1:-1, 1:-1]
            laplacian = now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2] - 4 * centre
            after[1:-1, 1:-1] = 2 * centre - before[1:-1, 1:-1] + courant * laplacian
            after[5, side // 2] += amplitude
            after[0, :] = after[1, :]
            after *= damping
            traces[step] = after[1, ::4]
            before, now, after = now, after, before
        dz, dx = np.gradient(now, spacing)
        return now, traces, np.sum(dz**2 + dx**2), np.abs(traces).max(axis=0)

    return run


def neural_network(np, n):
    """Train a classifier with one hidden layer by mini-batch descent with momentum."""
    rows, features, hidden, classes = n // 32, 16, 32, 4
    rng = numpy.random.default_rng(6)
    labels = rng.integers(0, classes, rows)
    x = np.asarray(rng.standard_normal((classes, features))[labels] + rng.normal(0, 2, (rows, 16)))
    y = np.asarray(labels)
    shapes = [(features, hidden), (hidden,), (hidden, classes), (classes,)]
    initial = [np.asarray(rng.normal(0, 0.2, shape)) for shape in shapes]
    batches = numpy.array_split(rng.permutation(rows), 4)

    def forward(params, inputs):
        w1, b1, w2, b2 = params
        h = np.maximum(0, inputs.dot(w1) + b1)
        scores = h @ w2 + b2
        e = np.exp(scores - scores.max(axis=1, keepdims=True))
        return h, e / e.sum(axis=1, keepdims=True)

    def run():
        params = [p.copy() for p in initial]
        momenta = [np.zeros_like(p) for p in params]
        losses = []
        for batch in batches:
            inputs, targets, size = x[batch], y[batch], len(batch)
            h, probs = forward(params, inputs)
            losses.append(float(-np.log(probs[np.arange(size), targets]).mean()))
            d_scores = (probs - np.eye(classes)[targets]) / size
            d_h = d_scores @ params[2].T
            d_h[h <= 0] = 0
            grads = [inputs.T @ d_h, d_h.sum(0), h.T @ d_scores, d_scores.sum(0)]
            norm = math.sqrt(sum((g**2).sum() for g in grads))
            for p, m, g in zip(params, momenta, grads, strict=True):
                m[:] = 0.9 * m - 0.1 * g / max(norm, 1.0)
                p += m
        guesses = forward(params, x)[1].argmax(axis=1)
        confusion = np.bincount(classes * y + guesses, minlength=classes**2).reshape(classes, -1)
        return params[0], np.array(losses), confusion, np.trace(confusion) / rows

    return run


def sensor_series(np, n):
    """Fill a sensor's gaps, remove its trend and its cycle, and describe what remains."""
    rng = numpy.random.default_rng(7)
    ticks = numpy.arange(n)
    readings = 20 + 3 * ticks / n + 2 * numpy.sin(2 * numpy.pi * ticks / 32)
    readings += numpy.convolve(rng.standard_normal(n), [0.5, 0.3, 0.2], mode="same")
    readings[rng.random(n) < 0.02] = numpy.nan
    raw = np.asarray(readings)

    def run():
        t = np.linspace(0, 1, n)
        missing = np.isnan(raw)
        series = raw.copy()
        series[missing] = np.interp(t[missing], t[~missing], raw[~missing])
        covariance = np.cov(t, series)
        slope = covariance[0, 1] / covariance[0, 0]
        series -= slope * (t - t.mean()) + series.mean()
        power = np.abs(np.fft.rfft(series * np.hanning(n))) ** 2
        period = round(1 / float(np.fft.rfftfreq(n)[1 + np.argmax(power[1:])]))
        cycles = series[: n // period * period].reshape(-1, period)
        season = np.median(cycles, axis=0)
        rest = (cycles - season).ravel()
        acf = np.stack([np.corrcoef(rest[:-lag], rest[lag:])[0, 1] for lag in range(1, 4)])
        totals = np.concatenate([np.zeros(1), np.cumsum(rest**2)])
        volatility = np.sqrt((totals[period:] - totals[:-period]) / period)
        low, high = np.percentile(rest, [25, 75])
        outliers = np.flatnonzero(np.abs(rest) > 2 * (high - low))
        return slope, period, season, acf, volatility, outliers, np.nanstd(raw, ddof=1)

    return run


def mesh_geometry(np, n):
    """Measure a triangulated terrain, smooth it, and walk its edges breadth first."""
    side = math.isqrt(n // 6)
    rng = numpy.random.default_rng(8)
    u, v = numpy.meshgrid(numpy.linspace(0, 1, side), numpy.linspace(0, 1, side))
    height = 0.2 * numpy.sin(5 * u) * numpy.cos(3 * v) + rng.normal(0, 0.2 / side, u.shape)
    points = np.asarray(numpy.column_stack([u.ravel(), v.ravel(), height.ravel()]))
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    faces = np.concatenate(
        [
            np.column_stack([corner, corner + 1, corner + side]),
            np.column_stack([corner + 1, corner + side + 1, corner + side]),
        ]
    )

    def run():
        count = len(points)
        a, b, c = (points[faces[:, k]] for k in range(3))
        face_normals = np.cross(b - a, c - a)
        normals = np.zeros_like(points)
        for column in faces.T:
            np.add.at(normals, column, face_normals)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        pairs = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        keys, uses = np.unique(pairs[:, 0] * count + pairs[:, 1], return_counts=True)
        first, second = np.divmod(keys, count)
        source, target = np.hstack([first, second]), np.hstack([second, first])
        smooth = np.bincount(source, weights=points[target, 2]) / np.bincount(source)
        hops = np.full(count, -1)
        hops[smooth.argmax()] = 0
        for level in range(6):
            reached = target[(hops[source] == level) & (hops[target] < 0)]
            if reached.size == 0:
                break
            hops[reached] = level + 1
        area = np.linalg.norm(face_normals, axis=1).sum() / 2
        return normals, area, smooth, hops, int((uses == 1).sum())

    return run


PROGRAMS = {
    program.__name__: program
    for program in (
        n_body,
        edge_detection,
        ising,
        particle_filter,
        seismic_waves,
        neural_network,
        sensor_series,
        mesh_geometry,
    )
}
