"""Hypothesis strategies for rotations, cameras, models and scenes. They need the extra `testing`."""

import numpy as np
from hypothesis import strategies as st

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import view_rotation
from recog.sources import PointCloud, ReferenceViews, Source
from recog.synth import Conditions, Sample, synthesize
from recog.testing.objects import random_cloud, random_mesh, reference_views

__all__ = ["cameras", "meshes", "photographs", "point_clouds", "point_models", "rotations", "scenes"]

_SEEDS = st.integers(0, 2**32 - 1)
_GENERATORS = _SEEDS.map(np.random.default_rng)
_SIZE = (320, 240)


def rotations() -> st.SearchStrategy[Array]:
    """Proper rotation matrices, views from the poles among them."""
    return st.builds(view_rotation, st.floats(-90, 90), st.floats(-180, 180), st.floats(-180, 180))


@st.composite
def cameras(draw: st.DrawFn, distortion: bool = True) -> Camera:
    """Cameras of 320 x 240 pixels, from wide to long, with pixels not quite square and the axis off centre."""
    focal, aspect = draw(st.floats(300, 2000)), draw(st.floats(0.95, 1.05))
    centre = [draw(st.floats(0.45, 0.55)) * side for side in _SIZE]
    radial, tangential = st.floats(-0.2, 0.2), st.floats(-0.002, 0.002)
    lens = draw(st.just(()) | st.tuples(radial, st.floats(0, 0.05), tangential, tangential)) if distortion else ()
    return Camera(focal, focal * aspect, centre[0], centre[1], lens, _SIZE)


@st.composite
def meshes(draw: st.DrawFn, name: str = "mesh") -> Mesh:
    """Objects of a few blocks and rods, without symmetry, in any unit and about any origin."""
    mesh = random_mesh(name, draw(_GENERATORS))
    origin = draw(st.tuples(*[st.floats(-20, 20)] * 3))
    return Mesh(name, (mesh.vertices - origin) * 10 ** draw(st.floats(-3, 3)), mesh.faces)


def point_clouds(name: str = "points", least: int = 12, most: int = 40) -> st.SearchStrategy[PointCloud]:
    """From `least` to `most` named points in 3-D."""
    return st.builds(random_cloud, st.just(name), st.integers(least, most), _GENERATORS)


def point_models(name: str = "points", least: int = 12, most: int = 40) -> st.SearchStrategy[ReferenceViews]:
    """Such points in two or three reference views."""
    return st.builds(reference_views, point_clouds(name, least, most), st.integers(2, 3))


@st.composite
def scenes(
    draw: st.DrawFn,
    model: Source,
    camera: Camera | None = None,
    *,
    noise: float = 0,
    occlusion: float = 0,
    clutter: int = 0,
) -> Sample:
    """A view of any kind of model, as `.scene` with its `.truth`, spoiled by at most so much (see `Conditions`)."""
    return _sample(draw, model, camera, (0.6, 0.9), noise, occlusion, clutter, photograph=False)


@st.composite
def photographs(
    draw: st.DrawFn,
    model: Mesh,
    camera: Camera | None = None,
    *,
    noise: float = 0,
    occlusion: float = 0,
    clutter: int = 0,
) -> Sample:
    """A photograph of a mesh, as `.data` with its `.mask` and `.truth`, spoiled by about so much at most."""
    return _sample(draw, model, camera, (0.5, 0.8), noise, occlusion, clutter, photograph=True)


def _sample(
    draw: st.DrawFn,
    model: Source,
    camera: Camera | None,
    extent: tuple[float, float],
    noise: float,
    occlusion: float,
    clutter: int,
    *,
    photograph: bool,
) -> Sample:
    conditions = Conditions(
        size=None if camera else _SIZE,
        camera=camera,
        extent=extent,
        noise=draw(st.floats(0, noise)),
        occlusion=draw(st.floats(0, occlusion)),
        clutter=draw(st.integers(0, clutter)),
        photograph=photograph,
    )
    return next(synthesize(model, 1, draw(_SEEDS), conditions))
