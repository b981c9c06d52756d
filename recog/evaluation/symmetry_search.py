"""Finding a mesh's symmetries from its surface, however it is divided into triangles."""

import numpy as np
from scipy.spatial.transform import Rotation

from recog.arrays import Array
from recog.evaluation.surface import Surface, thinned
from recog.evaluation.symmetry import Symmetry, about
from recog.geometry.mesh import Mesh

# Lengths are in radii. A symmetry lays nearly all of the surface within CLOSE of itself, and all of it within FAR.
_CLOSE, _NEARLY_ALL, _FAR = 0.02, 0.99, 0.06
_EXACT = 1e-3  # a mean distance below which a turn needs no polishing
_SAME_TURN = 0.09  # Frobenius distance, about 3.6 degrees: the teeth of a finer gear count as round
_WITNESSES = 400  # of each kind, samples and vertices, that test a turn
_MOST_IMAGES = 160  # of the first anchor: enough for the rims of a gear
_LARGEST_GROUP = 400  # a gear of 100 teeth
_MOST_IMPLIED = 8  # products of a new symmetry that are tested
_MOST_FAILURES = 12  # full tests that may fail, before the remaining candidates are given up
_SIEVES = (3, 9, 24)  # witnesses up to each of these thin the candidates in turn; the first few refute nearly all
_REFUTERS = 6  # the witnesses that a failed turn leaves farthest off
_POLISH_STEPS = 3
_UNFIXED = 0.02  # an axis about which the normals hold a turn so weakly is left alone
_ODD_ANGLES = np.array([0.31, 1.13, 2.39])  # no fractions of a turn


def symmetries(mesh: Mesh) -> Symmetry:
    """The rotations and reflections that lay 99 % of a mesh's surface within 1 % of its size of itself."""
    surface = Surface(mesh)
    witnesses = np.concatenate([_some(surface.samples), _some(surface.details)])

    def holds(turn: Array) -> bool:
        return _is_small(surface.nearest(witnesses @ turn.T)[0])

    def is_round(axis: Array) -> bool:
        return all(map(holds, Rotation.from_rotvec(np.outer(_ODD_ANGLES, axis)).as_matrix()))

    # Turning about an axis of continuous symmetry moves no point along its normal.
    levers = np.cross(surface.samples, surface.normals)
    axes = np.linalg.eigh(levers.T @ levers)[1].T
    if not is_round(axes[0]):
        return Symmetry(about(surface.centre, _finite_group(surface, witnesses)))
    if is_round(axes[1]):
        return Symmetry(axes=np.stack([np.eye(3), np.tile(surface.centre, (3, 1))], 1))
    mirror = np.eye(3) - 2 * np.outer(axes[1], axes[1])
    turns = [np.eye(3), mirror, *([-mirror, -np.eye(3)] if holds(-mirror) else [])]
    return Symmetry(about(surface.centre, np.array(turns)), np.array([[axes[0], surface.centre]]))


def _some(points: Array) -> Array:
    return np.asarray(points[np.random.default_rng(0).permutation(len(points))[:_WITNESSES]])


def _is_small(distances: Array) -> bool:
    return bool((distances < _CLOSE).mean() >= _NEARLY_ALL and distances.max() < _FAR)


def _finite_group(surface: Surface, witnesses: Array) -> Array:
    """Tests the candidates, likeliest first. The points that refute one then weed out the rest cheaply."""
    generators: list[Array] = []
    group, failures = np.eye(3)[None], 0
    candidates = _unlike(_candidates(surface), group)
    for probes in np.split(witnesses, _SIEVES)[:-1]:
        candidates = _unrefuted(candidates, probes, surface)
    while len(candidates) and failures < _MOST_FAILURES:
        turn, distances = _polished(candidates[0], witnesses, surface)
        candidates = _unlike(candidates, np.array([turn, candidates[0]]))
        if _is_small(distances) and 0 < len(new := _additions(group, [*generators, turn])) < _LARGEST_GROUP:
            # Near-symmetries need not compose, so a turn counts only if what it implies holds too.
            implied = new[1 :: 1 + len(new) // _MOST_IMPLIED]
            if all(_is_small(_polished(other, witnesses, surface)[1]) for other in implied):
                group, generators = np.concatenate([group, new]), [*generators, turn]
                candidates = _unlike(candidates, new)
                continue
        failures += 1
        candidates = _unrefuted(candidates, witnesses[np.argsort(distances)[-_REFUTERS:]], surface)
    return group


def _additions(group: Array, generators: list[Array]) -> Array:
    """The products of the generators that the group lacks. Stops once they are too many to be a group."""
    known = frontier = group
    while len(frontier) and len(known) < len(group) + _LARGEST_GROUP:
        count = len(known)
        for generator in generators:
            known = np.concatenate([known, _unlike(frontier @ generator, known)])
        frontier = known[count:]
    return known[len(group) :]


def _unlike(turns: Array, others: Array) -> Array:
    squared = 6 - 2 * turns.reshape(-1, 9) @ others.reshape(-1, 9).T
    return np.asarray(turns[(squared > _SAME_TURN**2).all(1)])


def _unrefuted(turns: Array, probes: Array, surface: Surface) -> Array:
    return np.asarray(turns[surface.within(probes @ turns.swapaxes(-1, -2), _CLOSE).all(1)])


def _candidates(surface: Surface) -> Array:
    """Turns (n, 3, 3), likeliest first, that take two outlying vertices to vertices that lie alike."""
    corners = surface.corners
    radii = np.linalg.norm(corners, axis=1)
    first = radii.argmax()
    second = np.linalg.norm(np.cross(corners, corners[first]), axis=1).argmax()

    def images(anchor: np.intp) -> tuple[Array, Array]:
        misfit = np.abs(radii - radii[anchor])
        alike = np.flatnonzero(misfit < _CLOSE)
        alike = alike[np.argsort(misfit[alike], kind="stable")]
        alike = alike[thinned(corners[alike], _CLOSE)]
        return corners[alike], misfit[alike]

    (firsts, first_misfit), (seconds, second_misfit) = images(first), images(second)
    firsts, first_misfit = firsts[:_MOST_IMAGES], first_misfit[:_MOST_IMAGES]
    misfit = np.abs(firsts @ seconds.T - corners[first] @ corners[second])
    rows, columns = np.nonzero(misfit < _CLOSE)
    order = np.argsort(misfit[rows, columns] + first_misfit[rows] + second_misfit[columns], kind="stable")
    frames = _frames(firsts[rows[order]], seconds[columns[order]])
    frames = frames[np.isfinite(frames).all((1, 2))]
    both_hands = np.stack([frames, frames * (1, 1, -1)], 1).reshape(-1, 3, 3)
    return np.asarray(both_hands @ _frames(corners[first], corners[second]).T)


def _frames(first: Array, second: Array) -> Array:
    """Orthonormal columns: along `first`, toward `second`, and across both. NaN where the two are parallel."""
    across = np.cross(first, second)
    frames = np.stack([first, np.cross(across, first), across], -1)
    with np.errstate(invalid="ignore"):
        return np.asarray(frames / np.linalg.norm(frames, axis=-2, keepdims=True))


def _polished(turn: Array, witnesses: Array, surface: Surface) -> tuple[Array, Array]:
    """A turn after a few point-to-plane steps, and how far from the surface it leaves the witnesses."""
    distances, heights, normals = surface.nearest(witnesses @ turn.T)
    for _ in range(_POLISH_STEPS):
        if distances.mean() < _EXACT or (distances < _FAR).mean() < _NEARLY_ALL:
            break
        step = np.linalg.lstsq(np.cross(witnesses @ turn.T, normals), -heights, rcond=_UNFIXED)[0]
        turn = Rotation.from_rotvec(step).as_matrix() @ turn
        distances, heights, normals = surface.nearest(witnesses @ turn.T)
    return turn, distances
