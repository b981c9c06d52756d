from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from recog import Aspect, Library, PointCloud, ReferenceViews

TURNS = Rotation.from_rotvec([[0, 0, 0], [0.5, 0.1, 0], [-0.1, 0.6, 0.3]]).as_matrix()


def _shape(seed, count=24):
    points = np.random.default_rng(seed).uniform(-100, 100, (count, 3))
    return points - points.mean(0)


def _views(points, count=2):
    return points @ TURNS[:count, :2].swapaxes(1, 2) + 300


def _spoiled(view, seed, missing=0, strays=0, noise=0.5):
    """A scene, and the model point that each of its rows shows, or -1."""
    rng = np.random.default_rng(seed)
    shown = rng.permutation(np.r_[rng.permutation(len(view))[missing:], np.full(strays, -1)])
    scene = view[shown] + rng.normal(0, noise, (len(shown), 2))
    scene[shown < 0] = rng.uniform(view.min(0), view.max(0), (strays, 2))
    return scene, shown


@pytest.fixture(scope="session")
def make():
    """Seeded shapes, rotations, reference views and scenes."""
    return SimpleNamespace(
        shape=_shape,
        views=_views,
        spoiled=_spoiled,
        rotation=lambda seed: Rotation.random(None, np.random.default_rng(seed)).as_matrix(),
        model=lambda name, views, **more: ReferenceViews(name, (Aspect(views, **more),)),
        error=lambda found, view: np.linalg.norm(np.array(list(found.points.values())) - view, axis=1).mean(),
    )


@pytest.fixture(scope="session")
def shapes():
    return {"two": _shape(1), "three": _shape(2), "cloud": _shape(3) + 500, "flat": _shape(4) * (1, 1, 0)}


@pytest.fixture(scope="session")
def library(make, shapes):
    return Library.build(
        [
            make.model("two", _views(shapes["two"]), view_names=("left", "right")),
            make.model("three", _views(shapes["three"], 3)),
            make.model("flat", _views(shapes["flat"], 1)),
            PointCloud("cloud", shapes["cloud"]),
        ]
    )
