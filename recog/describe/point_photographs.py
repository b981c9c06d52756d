"""Reference photographs: landmarks where the user gave none, and model coordinates for their corners."""

from collections.abc import Sequence

import attrs
import cv2
import faiss
import numpy as np
from scipy.spatial import KDTree

from recog.arrays import Array
from recog.describe.point_shape import Shape, triangulate
from recog.describe.point_tracking import SLIP, WINDOW, interpolate, track
from recog.errors import InputError
from recog.retrieve.corner_features import Features, corners, features, shrunk, to_grey
from recog.retrieve.point_groups import spread_out
from recog.retrieve.view_algebra import homogeneous

_SIDE = 640  # pixels: a larger object is shrunk to this
_MARGIN = 0.15  # the object is taken to reach this far beyond its landmarks' hull, as a share of their radius
_LEVEL_STEP, _FINEST_CORNERS = 2**0.25, 200  # levels lie twice as close as a scene's, so that one always suits
_LANDMARKS, _LEAST_MATCHES = 60, 12
_DISTINCT = 0.85  # a match is this much nearer than the best one elsewhere
_LOOSE, _NEIGHBOURS, _SMOOTH = 0.08, 8, 0.012  # parallax, and its step among neighbours, as shares of the side
_GAP_BETWEEN = 4  # pixels within which two corners count as one


@attrs.frozen(eq=False)
class Corners:
    """Model coordinates `points` (n, 3), `codes`, and `hints` (n, 5): the last columns of the `appearance` array."""

    points: Array
    codes: Array
    hints: Array

    def rows(self, start: int) -> Array:
        return np.asarray(np.c_[start + np.arange(len(self.points)), self.hints], np.float32)


@attrs.frozen(eq=False)
class _Photograph:
    """The part of a photograph about the object, at a working size."""

    grey: Array
    corner: Array
    factors: Array

    @classmethod
    def about(cls, photograph: Array, landmarks: Array | None = None) -> "_Photograph":
        grey, low = to_grey(photograph), np.zeros(2, int)
        if landmarks is not None:
            least, most = np.nanmin(landmarks, 0), np.nanmax(landmarks, 0)
            margin, size = (most - least).max() * _MARGIN + WINDOW, np.array(grey.shape[::-1])
            low, high = (least - margin).clip(0, size - 1).astype(int), (most + margin).clip(1, size).astype(int)
            grey = grey[low[1] : max(high[1], low[1] + 1), low[0] : max(high[0], low[0] + 1)]
        small, factors = shrunk(grey, max(max(grey.shape) / _SIDE, 1))
        return cls(small, low, factors)

    def inward(self, pixels: Array) -> Array:
        return np.asarray((pixels - self.corner + 0.5) / self.factors - 0.5)

    def outward(self, pixels: Array) -> Array:
        return np.asarray((pixels + 0.5) * self.factors - 0.5 + self.corner)


def matched_landmarks(photographs: Sequence[Array | None], names: Sequence[str]) -> Array:
    """Well spread corners of the first photograph, in every view (views, n, 2); NaN where one was not found."""
    if any(photograph is None for photograph in photographs):
        raise InputError("without landmarks, every view needs a photograph")
    first, *others = [_Photograph.about(photograph) for photograph in photographs if photograph is not None]
    known, starts = _features(first.grey), corners(first.grey, 4 * _FINEST_CORNERS).astype(float)
    if len(starts) < _LEAST_MATCHES:
        raise InputError(f"photograph {names[0]} has too few corners to make a model")
    views = [first.outward(starts)]
    for other, name in zip(others, names[1:], strict=True):
        here, there = _matches(known, _features(other.grey), max(other.grey.shape))
        ends = np.full(starts.shape, np.nan)
        if len(here) >= _LEAST_MATCHES:
            inside = _hull_mask(first.grey.shape, here)[tuple(starts.astype(int).T[::-1])] > 0
            ends[inside] = track(first.grey, other.grey, here, there, starts[inside])
            tracked = np.flatnonzero(np.isfinite(ends[:, 0]))
            ends[np.setdiff1d(tracked, tracked[_agreeing(starts[tracked], ends[tracked], max(other.grey.shape))])] = (
                np.nan
            )
        if np.isfinite(ends[:, 0]).sum() < _LEAST_MATCHES:
            raise InputError(
                f"photograph {name} has too little in common with {names[0]}; give landmarks, or closer views"
            )
        views.append(other.outward(ends))
    seen = np.isfinite(views)[..., 0].sum(0)
    chosen = np.flatnonzero(seen >= np.sort(seen)[-_LEAST_MATCHES])[: 4 * _LANDMARKS]
    return np.array(views)[:, chosen[spread_out(starts[chosen], _LANDMARKS)]]


def placed_corners(photographs: Sequence[Array | None], views: Array, shape: Shape) -> Corners | None:
    """The corners on the object in each photograph. Those of a solid get their depth from the other photographs or,
    if there are none, from the landmarks (views, n, 2) around them."""
    landmarks = homogeneous(shape.points) @ shape.cameras.swapaxes(1, 2)
    landmarks = np.where(np.isnan(views), landmarks, views)
    pictures = {
        view: _Photograph.about(photograph, landmarks[view])
        for view, photograph in enumerate(photographs)
        if photograph is not None and shape.cameras[view].any()
    }
    slip = 3 * np.median(np.linalg.norm(homogeneous(shape.points) @ shape.cameras.swapaxes(1, 2) - landmarks, axis=2))
    parts = []
    for view, picture in pictures.items():
        seeds = picture.inward(landmarks[view])
        found = _features(picture.grey, _hull_mask(picture.grey.shape, seeds))
        starts = found.pixels
        if len(starts) < _LEAST_MATCHES:
            continue
        if len(pictures) > 1 and shape.points[:, 2].any():
            tracks = np.full((len(views), len(starts), 2), np.nan)
            for other, target in pictures.items():
                goals = target.inward(landmarks[other])
                ends = starts if other == view else track(picture.grey, target.grey, seeds, goals, starts)
                tracks[other] = target.outward(ends)
            points = triangulate(shape.cameras, tracks)
            misses = np.linalg.norm(homogeneous(points) @ shape.cameras.swapaxes(1, 2) - tracks, axis=2)
            kept = (misses < max(slip, SLIP / 2 * picture.factors.mean())).sum(0) >= np.isfinite(misses).sum(0).clip(2)
        else:
            points, kept = interpolate(seeds, shape.points, starts), np.ones(len(starts), bool)
        if kept.sum() >= _LEAST_MATCHES:
            places, frames = found.places[kept], found.frames[kept]
            hints = np.c_[(places.mean() - places) / frames, places.std() / frames].view(float)
            parts.append((points[kept], found.codes[kept], np.c_[np.full(len(hints), view), hints]))
    return Corners(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _features(grey: Array, mask: Array | None = None) -> Features:
    return features(grey, 1, _LEVEL_STEP, _FINEST_CORNERS if mask is not None else 3 * _FINEST_CORNERS, mask)


def _hull_mask(size: tuple[int, ...], points: Array) -> Array:
    mask, hull = np.zeros(size, np.uint8), cv2.convexHull(points.clip(-(2**15), 2**15).astype(np.int32))
    cv2.fillConvexPoly(mask, hull, 1)
    cv2.polylines(mask, [hull], True, 1, 1 + min(int(2 * _MARGIN * np.linalg.norm(points.std(0))), _SIDE))
    return mask


def _matches(first: Features, second: Features, side: int) -> tuple[Array, Array]:
    """Places (n, 2) in two photographs whose codes match distinctly, and that agree with one another."""
    if min(len(first.codes), len(second.codes)) < _LEAST_MATCHES:
        return np.empty((0, 2)), np.empty((0, 2))
    distance, near = faiss.knn(first.codes.astype(np.float32), second.codes.astype(np.float32), _NEIGHBOURS)
    elsewhere = abs(second.places[near] - second.places[near[:, :1]]) > _GAP_BETWEEN * abs(second.frames[near[:, :1]])
    distinct = distance[:, 0] < _DISTINCT**2 * np.where(elsewhere, distance, distance[:, -1:]).min(1)
    here, there = (
        each.view(float).reshape(-1, 2) for each in (first.places[distinct], second.places[near[distinct, 0]])
    )
    agreeing = _agreeing(here, there, side)
    return here[agreeing], there[agreeing]


def _agreeing(here: Array, there: Array, side: int) -> Array:
    """Rows of the pairs that lie near one affine map, and leave it as their neighbours do."""
    affine = cv2.estimateAffine2D(here, there, ransacReprojThreshold=_LOOSE * side)[0] if len(here) > 3 else None
    if affine is None:
        return np.empty(0, int)
    parallax = there - homogeneous(here) @ affine.T
    rows = np.flatnonzero(np.linalg.norm(parallax, axis=1) < _LOOSE * side)
    rows = rows[np.unique(np.rint(here[rows] / _GAP_BETWEEN), axis=0, return_index=True)[1]]
    if len(rows) <= _NEIGHBOURS:
        return np.empty(0, int)
    usual = np.median(parallax[rows][KDTree(here[rows]).query(here[rows], _NEIGHBOURS + 1)[1][:, 1:]], axis=1)
    rows = rows[np.linalg.norm(parallax[rows] - usual, axis=1) < _SMOOTH * side]
    table = np.c_[here, there]
    for _ in range(3 if len(rows) > _NEIGHBOURS else 0):  # affine views put all pairs on one hyperplane
        centred = table[rows] - table[rows].mean(0)
        misses = abs(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 0])
        rows = rows[misses < max(4 * np.median(misses), SLIP / 4)]
    return np.sort(rows)
