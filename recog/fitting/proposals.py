"""Trains the two networks of region proposals: which neighbours to merge, and which regions are whole objects."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.fitting.training import trained
from recog.fitting.whole_scenes import close_up
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.proposals.features import BORDER_FEATURES, REGION_FEATURES
from recog.proposals.graph import AREA, Graph
from recog.proposals.hierarchy import levels
from recog.proposals.regions import MERGING, OBJECTNESS, region_proposals
from recog.proposals.superpixels import superpixels
from recog.score.networks import Network
from recog.synth.conditions import Conditions
from recog.synth.objects import random_object
from recog.synth.photographs import photograph
from recog.synth.placing import random_rotation

SCENES = 420
_SIZE = (400, 300)
_OBJECTS = 150
_RADII = (22, 150)  # in pixels
_CLOSE = 0.3  # the share of pictures that one object fills
_ROUNDS = 3  # each merges by the last network, so that the next learns from the regions that it will meet
_BORDERS_A_LEVEL = 40
_STEPS = 30_000


def fit(seed: int, scenes: int) -> dict[str, tuple[Network, int]]:
    """Each network, with the count of its examples."""
    rng = np.random.default_rng(seed)
    pictures = list(_pictures(scenes, rng))
    judge: Callable[[Array], Array] = _first_guess
    examples: list[tuple[Array, Array]] = []
    for share in range(_ROUNDS):
        examples += [each for picture in pictures[share::_ROUNDS] for each in _borders(*picture, judge, rng)]
        rows, targets = map(np.concatenate, zip(*examples, strict=True))
        judge = merging = trained(BORDER_FEATURES, rows, targets, (32, 16), rng, _STEPS * (share + 1) // _ROUNDS)
    regions, overlaps = map(
        np.concatenate, zip(*(_regions(*picture, merging) for picture in pictures[::2]), strict=True)
    )
    objectness = trained(REGION_FEATURES, regions, ((overlaps - 0.5) / 0.4).clip(0, 1), (24, 12), rng, _STEPS // 2)
    return {MERGING: (merging, len(rows)), OBJECTNESS: (objectness, len(regions))}


def _pictures(count: int, rng: Generator) -> Iterator[tuple[Array, Array]]:
    """Photographs, with each pixel's object counted from 1, and 0 for the ground."""
    meshes = [random_object("", rng) for _ in range(min(_OBJECTS, 4 * count))]
    for _ in range(count):
        if rng.random() < _CLOSE:
            close = close_up(meshes[rng.integers(len(meshes))], rng)
            yield close.rgb, close.instances + 1
            continue
        focal, radius = rng.uniform(450, 1200), float(np.exp(rng.uniform(*np.log(_RADII))))
        camera, number = (
            Camera(focal, focal, *(np.array(_SIZE) - 1) / 2),
            int(np.clip(rng.uniform(100, 300) / radius, 1, 7)),
        )
        rays = np.c_[camera.normalise(rng.normal(0.5, 0.2, (number, 2)).clip(0.1, 0.9) * _SIZE), np.ones(number)]
        poses = [
            Pose(random_rotation(Conditions(), rng), ray * focal / radius * rng.uniform(0.85, 1.2)) for ray in rays
        ]
        shown, hidden = [meshes[k] for k in rng.integers(len(meshes), size=number)], rng.choice([0, 0, 0, 0.2], number)
        picture, instances = photograph(
            shown, poses, _SIZE, camera, rng, neighbours=int(rng.integers(2 * number)), hidden=hidden.tolist()
        )
        if rng.random() < 0.1:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        yield picture, instances + 1


def _first_guess(features: Array) -> Array:
    value = dict(zip(BORDER_FEATURES, features.T, strict=True))
    return np.asarray(
        6 * value["chroma_difference"] + 4 * value["brightness_slope"] + 0.2 * value["smaller_log_area"] - 5
    )


def _shares(labels: Array, instances: Array) -> Array:
    """The pixels (labels, instances) that each label has of each instance."""
    kinds = instances.max() + 1
    return np.bincount((labels * kinds + instances).ravel(), minlength=(labels.max() + 1) * kinds).reshape(-1, kinds)


def _borders(
    picture: Array, instances: Array, judge: Callable[[Array], Array], rng: Generator
) -> Iterator[tuple[Array, Array]]:
    """Some borders of each level, and the chance that a pixel from each side lies on different things.

    How the ground's own markings merge matters little, so borders that touch an object are preferred.
    """
    pixels = superpixels(picture)
    counts = _shares(pixels.labels, instances)
    for level in levels(Graph.of(pixels), judge, rng, 0.5):
        shares = np.stack([np.bincount(level.members, column) for column in counts.T], 1) ** 2
        first, second = (shares / shares.sum(1, keepdims=True))[level.graph.pairs.T]
        weights = 1.15 - first[:, 0] * second[:, 0]
        chosen = np.argsort(rng.exponential(size=len(weights)) / weights)[: min(_BORDERS_A_LEVEL, len(weights) // 2)]
        yield level.features[chosen], 1 - (first * second).sum(1)[chosen]


def _regions(picture: Array, instances: Array, merging: Network) -> tuple[Array, Array]:
    """Proposals' features, and their intersection over union with the likest object."""
    found = region_proposals(picture, merging)
    counts, members = _shares(found.pieces, instances)[:, 1:], found.members.astype(np.float32)
    shared, areas = members @ counts, members @ found.graph.regions[:, AREA, None]
    return found.features.reshape(-1, len(REGION_FEATURES)), (shared / (areas + counts.sum(0) - shared)).max(
        1, initial=0
    )
