"""A part of a photograph, cut into pieces, with the sets of pieces that may be objects."""

import math
from functools import cached_property

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.outlines.instances import Placement, instance_outline
from recog.outlines.outline import Outline
from recog.proposals.features import REGION_FEATURES, border_features, region_features, region_traits
from recog.proposals.graph import AREA, BOX, BRIGHT, BRIGHT_SQUARED
from recog.proposals.regions import MERGING, OBJECTNESS, Proposals, region_proposals
from recog.score.networks import shipped_network

_SUBPIXEL_BITS = 4
_COLOUR_SCALES = np.array([0.35, 2.5, 2.5])  # shading changes brightness far more than colour
_OTHER_COLOUR = 0.2  # in those units


@attrs.frozen(eq=False, slots=False)
class Window:
    """`placement` takes its pixels to those of a photograph of this `size`. A set is booleans (pieces,)."""

    proposals: Proposals
    placement: Placement
    size: tuple[int, int]
    camera: Camera | None

    @classmethod
    def of(cls, photograph: Array, box: tuple[float, ...], most_pixels: int, camera: Camera | None) -> "Window":
        """About a box (x, y, width, height), shrunk to at most so many pixels."""
        size = np.array(photograph.shape[1::-1])
        start = np.floor(box[:2]).clip(0, size - 1).astype(int)
        end = np.ceil(np.add(box[:2], box[2:])).clip(start + 1, size).astype(int)
        shape = np.maximum((end - start) / max(math.sqrt((end - start).prod() / most_pixels), 1), 1).astype(int)
        part = cv2.resize(
            photograph[start[1] : end[1], start[0] : end[0]], shape.tolist(), interpolation=cv2.INTER_AREA
        )
        proposals = region_proposals(part if part.ndim == 3 else cv2.cvtColor(part, cv2.COLOR_GRAY2RGB))
        return cls(proposals, (tuple(start), tuple((end - start) / shape)), tuple(size.tolist()), camera)

    @cached_property
    def areas(self) -> Array:
        """Of the pieces."""
        return self.proposals.graph.regions[:, AREA].astype(np.float32)

    @cached_property
    def sets(self) -> Array:
        """The proposals' members as numbers, for sums over them."""
        return self.proposals.members.astype(np.float32)

    @cached_property
    def objectness(self) -> Array:
        """The log odds that each proposal is a whole object."""
        return shipped_network(OBJECTNESS)(self.proposals.features)

    @cached_property
    def colours(self) -> Array:
        """Each proposal's mean colour (n, 3), as `colour_channels` gives them."""
        sums = self.sets @ self.proposals.graph.regions[:, :BRIGHT_SQUARED].astype(np.float32)
        return np.asarray(sums[:, BRIGHT:] / sums[:, :BRIGHT])

    def corners(self, sets: Array) -> Array:
        """The left, top, right and bottom edges (n, 4) of sets (n, pieces), with the photograph's first at 0."""
        least = self.proposals.graph.regions[:, BOX:].astype(np.float32)
        edges = abs(np.stack([np.where(sets, side, np.inf).min(1) for side in least.T], 1)) + np.array([0, 0, 1, 1])
        return np.asarray(edges * np.tile(self.placement[1], 2) + np.tile(self.placement[0], 2))

    def overlaps(self, shares: Array) -> Array:
        """Each proposal's intersection over union with what has these `shares` of the pieces."""
        shared = self.sets @ (shares * self.areas).astype(np.float32)
        return np.asarray(shared / (self.sets @ self.areas + shares @ self.areas - shared))

    def outline(self, members: Array) -> Outline | None:
        return instance_outline(self.proposals.region(members), self.size, self.camera, self.placement)

    def shares(self, outline: Outline) -> Array:
        """The share of each piece that lies inside an outline."""
        points = (outline.viewport.pixels(outline.points) + 0.5 - self.placement[0]) / self.placement[1] - 0.5
        loops = np.split(np.rint(points.clip(-1e4, 1e4) * 2**_SUBPIXEL_BITS).astype(np.int32), outline.starts[1:-1])
        inside = np.zeros(self.proposals.pieces.shape, np.uint8)
        cv2.fillPoly(inside, loops, 1, shift=_SUBPIXEL_BITS)
        return np.asarray(np.bincount(self.proposals.pieces[inside.view(bool)], minlength=len(self.areas)) / self.areas)

    def under(self, silhouette: Outline, seed: Array) -> Array:
        """The set that an object with this silhouette shows, if the `seed` is of it.

        A piece is taken for an occluder's if its colour is unlike the seed's, and more like one just outside.
        """
        graph, inside = self.proposals.graph, self.shares(silhouette) > 0.5
        around = np.zeros_like(inside)
        around[graph.pairs[inside[graph.pairs].any(1)]] = True
        own, around = inside & seed, around & ~inside
        if own.any() and around.any():
            colours = graph.regions[:, BRIGHT:BRIGHT_SQUARED] / self.areas[:, None] * _COLOUR_SCALES
            near, far = (np.linalg.norm(colours[inside, None] - colours[each], axis=2).min(1) for each in (own, around))
            inside[inside] = (near < _OTHER_COLOUR) | (near < far)
        return inside

    def features(self, members: Array) -> dict[str, float]:
        """`REGION_FEATURES` of any set."""
        graph = self.proposals.graph.merged(np.where(members, 0, np.cumsum(~members)), int((~members).sum()) + 1)
        own = np.flatnonzero((graph.pairs == 0).any(1))
        traits, perimeters = region_traits(graph)
        graph = graph._replace(pairs=graph.pairs[own], borders=graph.borders[own])
        chances = 1 / (1 + np.exp(-shipped_network(MERGING)(border_features(graph, traits, perimeters)).clip(-30, 30)))
        row = region_features(graph, traits, chances, np.zeros(len(traits), np.float32))[0]
        return dict(zip(REGION_FEATURES, row.tolist(), strict=True))
