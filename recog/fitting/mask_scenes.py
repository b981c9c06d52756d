"""Masks of known objects, unknown ones and decoys, spoiled alike, so that only the fit tells them apart."""

import math
from functools import lru_cache

import attrs
import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.fitting.decoys import decoy
from recog.fitting.families import Family
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh, edge_adjacency, welded
from recog.geometry.pose import Pose
from recog.geometry.raster import fill
from recog.pictures import cropped
from recog.pictures.regions import square
from recog.scene import Scene
from recog.synth.colours import smooth_noise
from recog.synth.conditions import Conditions
from recog.synth.damage import damaged_mask
from recog.synth.objects import as_built, random_object
from recog.synth.placing import random_pose
from recog.synth.segmenter import rough_mask

_ACROSS = (28, 55, 90, 140, 220, 400)  # pixels: a fifth of the objects lies between each two
_UPRIGHT_SHARE = 0.08  # of the views are level, so that edges run along rows and columns of pixels
_CAMERA_SHARE = 0.4
_ROOM = 1.3  # the picture's side over the object's
_SAME_OVERLAP = 0.75  # intersection over union of two drawings of one pose, each grown by two pixels
_MOST_STRAY = 1.5  # pixels of deviation: where contrast is poor, a segmenter follows shading and not the edge
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_STOCK = 150  # unknown objects and occluders are drawn from so many, since making one takes longer than finding it


@attrs.frozen(eq=False)
class MaskScene:
    """A scene whose first region is to be judged.

    Attributes:
        model: The name of the known object that it shows, if any.
        whole: The object's unspoiled silhouette.
        kind: "known", "look-alike", "stranger" or "decoy".
        flaws: What spoils it, in words.
        pose: Of whatever mesh it shows.
    """

    scene: Scene
    model: str | None
    whole: Array
    kind: str
    flaws: tuple[str, ...]
    pose: Pose

    def shows(self, mesh: Mesh, pose: Pose) -> bool:
        """Whether this is the known object, in a pose that draws it."""
        if mesh.name != self.model:
            return False
        pair = self.whole, _drawn(mesh, pose, self.scene.camera, len(self.whole))
        true, found = (cv2.dilate(each.view(np.uint8), square(2)) > 0 for each in pair)
        return bool((true & found).sum() > _SAME_OVERLAP * (true | found).sum())


def mask_scene(family: Family, rough: bool, rng: Generator) -> MaskScene:
    """Half show a known object. The unknown objects of rough masks include no look-alikes, which none could tell."""
    chances = (0.5, 0, 0.4, 0.1) if rough else (0.5, 0.25, 0.13, 0.12)
    kind = str(rng.choice(["known", "look-alike", "stranger", "decoy"], p=chances))
    return _made(family, kind, rough, _CAMERA_SHARE, rng)


def known_mask_scene(family: Family, rough: bool, rng: Generator) -> MaskScene:
    """Of a known mesh, with a camera."""
    return _made(family, "known", rough, 1, rng)


def _made(family: Family, kind: str, rough: bool, cameras: float, rng: Generator) -> MaskScene:
    across = float(np.interp(rng.uniform(0, len(_ACROSS) - 1), range(len(_ACROSS)), _ACROSS))
    while (made := _attempt(family, kind, rough, cameras, across, rng)) is None:
        across *= 1.02  # a small look-alike may never differ enough
    return made


def _attempt(family: Family, kind: str, rough: bool, cameras: float, across: float, rng: Generator) -> MaskScene | None:
    """None where nothing shows, or where a look-alike shows nothing that its known object lacks."""
    side = max(round(_ROOM * across), 48)
    focal, middle = across * rng.uniform(2, 8), (side - 1) / 2
    has_camera = rng.random() < cameras and isinstance(family.sources[0], Mesh)
    camera = Camera(focal, focal, middle, middle) if has_camera else None
    known = family.meshes[rng.integers(len(family.meshes))]
    mesh = family.lookalike(known, rng) if kind == "look-alike" else _stock(rng) if kind == "stranger" else known
    conditions = Conditions(size=(side, side), camera=camera, extent=(across / side,) * 2)
    if rng.random() < _UPRIGHT_SHARE:
        conditions = attrs.evolve(conditions, roll=0, elevation=(rng.choice([0, 30, 90]),) * 2)
    pose = random_pose(mesh.vertices, conditions, rng)
    deformation = 1 if rough else 0.25 * (rng.random() < 0.1)
    whole = decoy(side, rng) if kind == "decoy" else _drawn(mesh, pose, camera, side, deformation, rng)
    if not whole.any():
        return None
    flaw = str(rng.choice(["", "hidden", "neighbour", "cut", "touched"], p=(0.6, 0.23, 0.05, 0.06, 0.06)))
    other = _occluder(whole, flaw, rng) if flaw else np.zeros_like(whole)
    if kind == "look-alike" and not _differ(whole & ~other, _drawn(known, pose, camera, side) & ~other):
        return None
    if rough:
        mask, edge = rough_mask(np.where(other, 1, np.where(whole, 0, -1)), 0, rng), "rough"
        mask = _wavering(mask, rng.uniform(0, _MOST_STRAY), rng.uniform(8, 30), rng)
    else:
        mask, edge = _with_edge(whole | other if flaw == "touched" else whole & ~other, rng)
    width = int(np.count_nonzero(~other[0])) if flaw == "cut" else side
    regions = cropped(np.ascontiguousarray(mask[:, :width]), single=rough or flaw == "neighbour")
    if not regions:
        return None
    regions += cropped(other & ~mask, single=True) if flaw == "neighbour" else ()
    regions = tuple(attrs.evolve(region, instance=k, rough=rough) for k, region in enumerate(regions))
    scene = Scene(size=(width, side), regions=regions, camera=camera)
    return MaskScene(scene, known.name if kind == "known" else None, whole, kind, (edge, flaw or "whole"), pose)


def _stock(rng: Generator) -> Mesh:
    return _stock_object(int(rng.integers(_STOCK)))


@lru_cache(_STOCK)
def _stock_object(number: int) -> Mesh:
    return random_object("", np.random.default_rng([_STOCK, number]))


@lru_cache(2 * _STOCK)
def _prepared(mesh: Mesh) -> tuple[Mesh, Array]:
    mesh = welded(Mesh(mesh.name, mesh.vertices, mesh.faces))
    return mesh, edge_adjacency(mesh.faces)


def _drawn(
    mesh: Mesh, pose: Pose, camera: Camera | None, side: int, deformation: float = 0, rng: Generator | None = None
) -> Array:
    """The silhouette, with a share of the deformation of a real thing."""
    mesh, adjacency = _prepared(mesh)
    vertices = mesh.vertices
    if deformation and rng:
        vertices = vertices + deformation * (as_built(mesh, rng).vertices - vertices)
    return fill(np.ascontiguousarray(pose.project(vertices, camera)), adjacency, side, side)


def _differ(first: Array, second: Array) -> bool:
    """Whether masks differ anywhere by more than a line of pixels."""
    return bool(cv2.erode((first ^ second).view(np.uint8), np.ones((2, 2), np.uint8), borderValue=0).any())


def _occluder(whole: Array, flaw: str, rng: Generator) -> Array:
    """What covers 5 to 35 % of the object: the frame's side, a straight edge, an oval, a bar or another object."""
    side, share, choice = len(whole), rng.uniform(0.05, 0.35), rng.random()
    rows, columns = np.mgrid[:side, :side]
    if flaw == "cut":
        return np.asarray(columns > np.quantile(columns[whole], 1 - share))
    bearing = np.exp(1j * rng.uniform(0, 2 * math.pi))
    if flaw != "hidden" or choice < 0.15:
        return _other_object(whole, bearing, share / 3 if flaw == "touched" else share, rng)
    places = (columns - columns[whole].mean() + 1j * (rows - rows[whole].mean())) / bearing / side
    if choice < 0.5:
        depth = -places.real
    elif choice < 0.9:
        depth = np.hypot(places.real - rng.uniform(0.35, 1), places.imag * rng.uniform(0.7, 1.4))
    else:
        depth, share = abs(places.real - rng.uniform(0, 0.15)), share / 2
    return np.asarray(depth < np.quantile(depth[whole], share))


def _other_object(whole: Array, bearing: complex, share: float, rng: Generator) -> Array:
    """It moves in from one side until it covers a share of the object."""
    side, mesh = len(whole), _stock(rng)
    pose = random_pose(mesh.vertices, Conditions(size=(side, side), extent=(0.3, 0.9)), rng)
    drawn = _drawn(mesh, pose, None, side).view(np.uint8)
    for shift in bearing * side * np.linspace(0.8, 0, 25):
        moved = cv2.warpAffine(drawn, np.array([[1, 0, shift.real], [0, 1, shift.imag]]), (side, side)).view(bool)
        if np.count_nonzero(moved & whole) >= share * np.count_nonzero(whole):
            break
    return np.asarray(moved)


def _with_edge(mask: Array, rng: Generator) -> tuple[Array, str]:
    """As drawn; wavering; ragged as by `recog synth --noise`; blurred as in a photograph; or a pixel fat or thin."""
    edge = str(rng.choice(["clean", "wavering", "ragged", "blurred", "swollen"], p=(0.42, 0.24, 0.16, 0.14, 0.04)))
    if edge == "wavering":
        mask = _wavering(mask, rng.uniform(0.2, 0.8), rng.uniform(3, 8), rng)
    elif edge == "ragged":
        mask = damaged_mask(mask, Conditions(noise=rng.uniform(0.3, 2)), rng)
    elif edge == "swollen":
        mask = (cv2.dilate, cv2.erode)[rng.integers(2)](mask.view(np.uint8), _CROSS).view(bool)
    elif edge == "blurred":
        levels = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(0.5, 1.3))
        mask = levels + rng.normal(0, rng.uniform(0, 0.05), mask.shape) > rng.uniform(0.3, 0.65)
    return mask, edge


def _wavering(mask: Array, deviation: float, grain: float, rng: Generator) -> Array:
    """With the edge moved by noise that stays alike over `grain` pixels."""
    shifts = deviation * smooth_noise((*mask.shape, 2), grain, rng)
    rows, columns = (np.indices(mask.shape) + shifts.transpose(2, 0, 1)).astype(np.float32)
    return np.asarray(cv2.remap(mask.astype(np.float32), columns, rows, cv2.INTER_LINEAR) > 0.5)
