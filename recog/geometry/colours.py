"""Baking a mesh's texture into vertex colours."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.mesh import Mesh

_FINEST_EDGE = 1.5  # texels; the diagonal of one is not split
# Barycentric places near a face's first corner. They lie inside the face, so no colour leaks across a texture's seams.
_SAMPLES = np.array([(0.9, 0.05, 0.05), (0.7, 0.25, 0.05), (0.7, 0.05, 0.25)])


def vertex_coloured(mesh: Mesh, most_faces: int) -> Mesh:
    """The same surface with its texture as vertex colours. A mesh without a texture is returned unchanged.

    Edges are bisected, longest first, until there are `most_faces` faces or the texture's resolution is reached. Both
    sides of a seam are split alike, so a closed mesh stays closed.
    """
    if mesh.texture is None or mesh.uv is None:
        return mesh
    points, faces = np.c_[mesh.vertices, mesh.uv * mesh.texture.shape[1::-1]], mesh.faces.astype(np.int64)
    welded = np.unique(mesh.vertices, axis=0, return_inverse=True)[1].ravel()  # equal for vertices in one place
    while (split := _edges_to_split(points, faces, welded, most_faces - len(faces))).any():
        points, faces, welded = _bisected(points, faces, welded, split)
    colours = _sampled(mesh.texture, points[:, 3:], faces)
    return attrs.evolve(
        mesh, vertices=points[:, :3].copy(), faces=faces.astype(np.int32), colours=colours, texture=None, uv=None
    )


def _edge_keys(starts: Array, ends: Array) -> Array:
    return np.asarray(np.minimum(starts, ends) << 32 | np.maximum(starts, ends))


def _edges_to_split(points: Array, faces: Array, welded: Array, spare_faces: int) -> Array:
    """Booleans (faces, 3) for the edge from each corner to the next. Each true one will add a face."""
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    _, first, edge, uses = np.unique(
        _edge_keys(welded[starts], welded[ends]), return_index=True, return_inverse=True, return_counts=True
    )
    coarse = np.bincount(edge, np.linalg.norm(points[ends, 3:] - points[starts, 3:], axis=1) > _FINEST_EDGE) > 0
    lengths = coarse * np.linalg.norm(points[ends[first], :3] - points[starts[first], :3], axis=1)
    longest = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths > lengths.max() / 1.5)]
    chosen = np.zeros(len(first), bool)
    chosen[longest[np.cumsum(uses[longest]) <= spare_faces]] = True
    return np.asarray(chosen[edge].reshape(-1, 3))


def _bisected(points: Array, faces: Array, welded: Array, split: Array) -> tuple[Array, Array, Array]:
    keys, new = np.unique(_edge_keys(faces, np.roll(faces, -1, axis=1))[split], return_inverse=True)
    starts, ends = keys >> 32, keys & 0xFFFFFFFF
    middles = np.full(faces.shape, -1)
    middles[split] = len(points) + new
    points = np.r_[points, (points[starts] + points[ends]) / 2]
    places = np.unique(_edge_keys(welded[starts], welded[ends]), return_inverse=True)[1]
    welded = np.r_[welded, welded.max() + 1 + places]
    done = []
    while len(faces):  # a face is cut at its longest marked edge, and its halves inherit the other marks
        marked = (middles >= 0).any(axis=1)
        done.append(faces[~marked])
        faces, middles = faces[marked], middles[marked]
        lengths = np.linalg.norm(points[np.roll(faces, -1, axis=1), :3] - points[faces, :3], axis=2)
        order = (np.where(middles >= 0, lengths, -1).argmax(axis=1)[:, None] + np.arange(3)) % 3
        (a, b, c), (ab, bc, ca) = np.take_along_axis(faces, order, 1).T, np.take_along_axis(middles, order, 1).T
        none = np.full(len(a), -1)
        faces = np.r_[np.c_[a, ab, c], np.c_[ab, b, c]]
        middles = np.r_[np.c_[none, none, ca], np.c_[none, bc, none]]
    return points, np.concatenate(done), welded


def _sampled(texture: Array, texels: Array, faces: Array) -> Array:
    """Each vertex's mean colour over the corners of its faces. The texture repeats."""
    height, width = texture.shape[:2]
    sums, corners = np.zeros((3, len(texels))), texels[faces]
    for corner in range(3):
        for weights in np.roll(_SAMPLES, corner, axis=1):
            across, up = np.floor(weights @ corners).astype(np.int64).T
            for total, values in zip(sums, texture[(-1 - up) % height, across % width].T, strict=True):
                total += np.bincount(faces[:, corner], values, len(texels))
    counts = len(_SAMPLES) * np.maximum(np.bincount(faces.ravel(), minlength=len(texels)), 1)
    return np.ascontiguousarray(np.rint(sums / counts).T, np.uint8)
