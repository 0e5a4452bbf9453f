"""Newton's method for many small problems at once, in units of standard errors.

Each step measures the slope and curvature along the basis, turns and stretches the basis to unit
curvature, and moves towards the top of the quadratic.
"""

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.optimiser.differences import Stencil, differences, spacing
from analysis.inference.optimiser.points import Ending, Objective, Points
from analysis.inference.optimiser.tolerances import CONVERGED, EQUAL, longest_step

LADDER = np.array([1, 2, 4, 16, 1 / 2, 1 / 4, 1 / 16, 1 / 256])  # multiples of a step to try
MOST_STRETCH = 30  # of the basis in one step; a wall shrinks it by as much
PATIENCE = 8  # steps without a gain, which may go on getting the basis right
SHORT = 1e-4  # half a squared stride; on the way to an edge they stay far longer
NEAR = 2.0  # with less than this to gain, a peak is within two standard errors


def newton(
    objective: Objective,
    start: Points,
    samples: Array,
    tolerance: float = CONVERGED,
    steps: int = 60,
    stencil: Stencil = Stencil.FULL,
    wary: bool = True,
) -> Points:
    """Climb from each start, on its own sample, until a peak is less than `tolerance` higher.

    Rounding error is measured on the way if `wary`; otherwise the starts' is taken to hold.
    """
    count, _, directions = start.basis.shape
    probe = wary and not (start.ending == Ending.PEAK).all()  # near a known peak, it is known
    if not directions:  # every coordinate is held, so there is only a value to find
        value, _, _, noise = differences(objective, start, samples, np.ones(count), stencil, probe)
        return start._replace(value=value, noise=noise, ending=np.full(count, Ending.PEAK))

    found, last = Points(*map(np.copy, start)), start._replace(value=np.full(count, -np.inf))
    live, setbacks, z = np.arange(count), np.zeros(count, dtype=int), start.z
    lately = start.noise
    for remaining in reversed(range(steps)):
        # Measure the surface, and fit the basis to it.
        h = spacing(last.noise)
        value, slope, curvature, noise = differences(
            objective, last._replace(z=z), samples, h, stencil, probe
        )
        noise = np.maximum(noise, lately / 3)  # one measurement may be lucky
        clear = np.isfinite(curvature).all(axis=(1, 2))
        if not clear.all():  # the stencil crossed into impossible values
            slope[~clear], curvature[~clear] = 0, MOST_STRETCH**2 * np.eye(directions)
        longest = longest_step(z, objective.logarithmic)
        basis, slope, bend, stretch, room = _rescale(
            last.basis, slope, curvature, noise, h, longest
        )
        stride = _stride(slope, bend)
        promise = (stride * slope - np.minimum(bend, 0) / 2).sum(axis=1) / 2
        settled = (np.abs(np.log2(stretch)) < 1).all(axis=1)
        curved = settled & (bend > 0).all(axis=1)
        fell = value < last.value - noise

        # On the way to an edge the gains shrink, as they do near a peak, but the strides do not.
        length = (stride * stride).sum(axis=1) / 2
        least = max(tolerance / 100, CONVERGED) + noise  # that is worth gaining
        spent = (promise < least) & settled & ~fell
        peak = curved & ~fell & (length < tolerance + spent * (SHORT + noise))

        # Close to a peak the step is taken on trust. If that lost height, search back along it.
        trusted = peak | (curved & (promise < NEAR) & (room > 4).all(axis=1) & (setbacks == 0))
        onward = z + (basis @ (stride * trusted[:, None])[:, :, None])[:, :, 0]
        gain = np.where(trusted, np.inf, 0)
        if len(i := np.flatnonzero(fell | (clear & ~trusted & ~spent))):
            moves = _ladder(stride[i], bend[i], room[i]) @ basis[i].mT
            if fell.any():
                back = np.minimum(LADDER, 1)[:, None] * (last.z - z)[i, None]
                moves = np.where(fell[i, None, None], back, moves)
            # Where the surface curves down, a gain far beyond the promise is a formula failing.
            most = np.where((bend >= 0).all(axis=1) & ~fell, 100 * (promise + least), np.inf)
            gains = objective(z[i, None] + moves, samples[i]) - value[i, None]
            gains[gains > most[i, None]] = -np.inf
            gain[i], best = gains.max(axis=1), moves[np.arange(len(i)), gains.argmax(axis=1)]
            onward[i] = z[i] + best * (gain > least)[i, None]
        gained = gain > least
        setbacks = setbacks + (fell | ~gained & (stretch < MOST_STRETCH).all(axis=1))

        stalled = (setbacks > PATIENCE) | (settled & ~gained) | (value == -np.inf)
        blocked = ~clear | (gain < -10 * least)  # even the shortest move loses
        ending = np.where(peak, Ending.PEAK, stalled * np.where(blocked, Ending.STUCK, Ending.FLAT))
        last_step = peak & (bend > 0.99).all(axis=1)  # too short to need checking
        reached = np.where(last_step[:, None], onward, z)
        here = Points(reached, basis, bend, value + promise * last_step, noise, ending)
        if probe:  # far out, a formula can be all rounding error; that is no gain, so turn back
            lost = (here.assured < last.assured - EQUAL / 100) & ~fell & (bend < 0.99).any(axis=1)
            lost &= (noise > 10 * last.noise) & (stretch > 0.1).all(axis=1)
            if lost.any():
                here.put(lost, last.take(lost))
                here.ending[lost] = Ending.FLAT

        going = (here.ending == Ending.UNFINISHED) & (remaining > 0)
        last, z, lately = here, onward, noise * (stretch > 0.1).all(axis=1)  # else it was the shape
        probe = wary and bool((going & ~(curved & (bend > 0.99).all(axis=1))).any())
        if not going.all():
            found.put(live[~going], here.take(~going))
            if not going.any():
                break
            last, z, lately = here.take(going), z[going], lately[going]
            live, samples, setbacks = live[going], samples[going], setbacks[going]
    return found


def _rescale(
    basis: Array, slope: Array, curvature: Array, noise: Array, h: Array, longest: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Turn and stretch the basis to unit curvature, as far as is safe.

    Returns the new basis, the slope and bend along it (0 where they are lost in the noise), how
    much each direction was stretched, and how many units along each make the longest step.
    """
    if slope.shape[1] == 1:
        bend = curvature[:, 0]
    else:
        size = 1 + np.abs(curvature).max(axis=(1, 2))[:, None]  # LAPACK fails near overflow
        bend, turn = np.linalg.eigh(curvature / size[:, None])
        basis, slope, bend = basis @ turn, (slope[:, None] @ turn)[:, 0], bend * size
    doubt = (8 * noise / h)[:, None]
    slope, bend = slope * (np.abs(slope) > doubt), bend * (np.abs(bend) > doubt / h[:, None])
    room = 1 / (np.abs(basis) / longest[:, :, None]).max(axis=1)
    stretch = np.minimum(np.minimum(np.abs(bend) ** -0.5, MOST_STRETCH), room)
    return basis * stretch[:, None], slope * stretch, bend * stretch**2, stretch, room / stretch


def _stride(slope: Array, bend: Array) -> Array:
    """Go to the top of the quadratic. Where it has none, go at least one unit uphill."""
    stride = slope / np.abs(bend)
    if (bend > 0).all():
        return stride
    uphill = np.copysign(np.maximum(np.abs(stride), 1), slope)
    stride = np.where(bend > 0, stride, uphill)
    # Where it is level, wait until the rest has converged, or steps would drift along a ridge.
    busy = (slope * slope * (bend > 0.99)).sum(axis=1, keepdims=True) > EQUAL
    return np.where(bend == 0, np.sign(slope) * ~busy, stride)


def _ladder(stride: Array, bend: Array, room: Array) -> Array:
    """List multiples of each stride, none longer than there is room for in any direction.

    A short stride across a valley is taken whole, whatever multiple suits the one along it.
    """
    across = (bend > 0.99) & (np.abs(stride) < 0.3) & (bend < 0.99).any(axis=1, keepdims=True)
    share = np.minimum(np.maximum(stride / room, -1), 1)
    multiples = np.where(across[:, None], 1, LADDER[:, None])
    return np.minimum(np.maximum(multiples * share[:, None], -1), 1) * room[:, None]
