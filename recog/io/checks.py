"""Checking model sources, and giving them the types that representations rely on."""

from typing import Any, get_args

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.mesh import Mesh
from recog.geometry.rotations import nearest_rotation
from recog.io import limits
from recog.io.contents import silhouette_in
from recog.io.files import Blame, composed
from recog.io.images import Picture, from_array, from_pillow
from recog.io.values import coordinates, finite_points, names_for, numeric
from recog.options import Axis
from recog.pictures import as_photograph
from recog.sources import Aspect, PointCloud, PosedViews, ReferenceViews, Source

_FACES_AT_ONCE = 65_536


def checked(source: Source) -> Source:
    """A source with float coordinates, boolean masks and a name for everything. Raises InputError, naming the model."""
    if not isinstance(source, Source):
        raise InputError(f"a model is a path, Mesh, PosedViews, ReferenceViews or PointCloud, not {type(source)}")
    if not isinstance(source.name, str) or not source.name:
        raise InputError(f"a model's name must be text, not {source.name!r}")
    with Blame(source.name):
        return normalised(attrs.evolve(source, name=composed(source.name)))


def normalised(source: Source) -> Source:
    match source:
        case Mesh():
            return _mesh(source)
        case PosedViews():
            return _posed_views(source)
        case PointCloud():
            points = finite_points(source.points, 3)
            return PointCloud(source.name, points, names_for(source.point_names, len(points), "points"))
        case ReferenceViews():
            if not source.aspects:
                raise InputError("has no reference views")
            return ReferenceViews(source.name, tuple(map(_aspect, source.aspects)))


def check_corners(corners: Array, vertex_count: int) -> None:
    """Refuse faces that name a vertex which does not exist."""
    if corners.size and not 0 <= corners.min() <= corners.max() < vertex_count:
        raise InputError(f"a face uses a vertex that is not among the mesh's {vertex_count:,}")


def _mesh(mesh: Mesh) -> Mesh:
    """Without faces that have no area and vertices that no face uses."""
    faces = numeric(mesh.faces, "faces")
    if not faces.size:
        raise InputError("has no faces; a mesh needs a surface, and 3-D interest points go in a table point,x,y,z")
    if faces.ndim != 2 or faces.shape[1] != 3 or (faces.dtype.kind == "f" and np.any(faces != np.floor(faces))):
        raise InputError(f"faces must be whole numbers of the shape (n, 3), not {faces.dtype} {faces.shape}")
    limits.FACES.check(len(faces))
    vertices = coordinates(mesh.vertices, 3, "vertices")
    check_corners(faces, len(vertices))
    faces = faces.astype(np.int32, order="C")
    blocks = (faces[start : start + _FACES_AT_ONCE] for start in range(0, len(faces), _FACES_AT_ONCE))
    solid = np.concatenate([_have_area(vertices.take(block, axis=0)) for block in blocks])
    if not solid.any():
        raise InputError("has no face with an area")
    if not solid.all():
        faces = faces[solid]
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    if not used.all():
        vertices, faces = vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces]
    if mesh.up not in get_args(Axis):
        raise InputError(f"up must be one of {', '.join(get_args(Axis))}, not {mesh.up!r}")
    return attrs.evolve(mesh, vertices=vertices, faces=faces, **_appearance(mesh, used))


def _appearance(mesh: Mesh, used: Array) -> dict[str, Any]:
    """The colours, or the texture and uv, of the vertices in use."""
    if (mesh.texture is None) != (mesh.uv is None) or (mesh.colours is not None and mesh.texture is not None):
        raise InputError("a mesh has colours, or a texture together with uv, or neither")
    if mesh.colours is not None:
        colours = numeric(mesh.colours, "colours")
        if colours.shape not in ((len(used), 3), (len(used), 4)):
            raise InputError(f"colours must have the shape ({len(used)}, 3), a row a vertex, not {colours.shape}")
        return {"colours": _colour_bytes(colours[used, :3], "colours")}
    if mesh.texture is None:
        return {}
    uv = coordinates(mesh.uv, 2, "uv")
    if len(uv) != len(used) or not np.isfinite(uv[used]).all():
        raise InputError(f"uv must be two finite numbers for each of the {len(used):,} vertices")
    picture = _picture(mesh.texture)
    pixels = np.atleast_3d(picture.pixels if picture.palette is None else picture.palette[picture.pixels])
    return {
        "texture": _colour_bytes(pixels[..., [0, 1, 2] if pixels.shape[2] > 2 else [0, 0, 0]], "texture"),
        "uv": uv[used],
    }


def _colour_bytes(values: Array, what: str) -> Array:
    scaled = np.rint(values * 255) if values.dtype.kind == "f" else values
    if not 0 <= scaled.min() <= scaled.max() <= 255:
        raise InputError(f"{what} must hold whole numbers from 0 to 255, or floats from 0 to 1")
    return np.ascontiguousarray(scaled, np.uint8)


def _have_area(triangles: Array) -> Array:
    if not np.isfinite(triangles).all():
        raise InputError("a face has a vertex that is not a finite number")
    (ux, uy, uz), (vx, vy, vz) = (triangles[:, 1] - triangles[:, 0]).T, (triangles[:, 2] - triangles[:, 0]).T
    return np.asarray((uy * vz != uz * vy) | (uz * vx != ux * vz) | (ux * vy != uy * vx))


def _posed_views(views: PosedViews) -> PosedViews:
    rotations, count = np.array(numeric(views.rotations, "rotations"), float), len(views.masks)
    if not count:
        raise InputError("has no views")
    if rotations.shape != (count, 3, 3):
        raise InputError(f"{count} views need rotations of the shape ({count}, 3, 3), not {rotations.shape}")
    names = names_for(views.view_names, count, "views", unique=False)
    for name, matrix in zip(names, rotations, strict=True):
        if (rotation := nearest_rotation(matrix)) is None:
            raise InputError(f"the matrix of view {name} is not a rotation")
        matrix[:] = rotation
    if len(views.photographs) not in (0, count):
        raise InputError(f"there are {len(views.photographs)} photographs for {count} views")
    masks, found = zip(*map(_silhouette, views.masks), strict=True)
    given = [None if each is None else _picture(each) for each in views.photographs or [None] * count]
    photographs = [as_photograph(a.pixels, a.palette) if a else b for a, b in zip(given, found, strict=True)]
    return PosedViews(views.name, masks, rotations, names, tuple(photographs))


def _picture(value: Any) -> Picture:
    return from_pillow(value) if hasattr(value, "getexif") else from_array(numeric(value, "a view"))


def _silhouette(view: Any) -> tuple[Array, Array | None]:
    if isinstance(view, np.ndarray) and view.dtype == bool and view.ndim == 2:
        return np.require(view, requirements=["C", "W"]), None
    return silhouette_in(_picture(view))


def _aspect(aspect: Aspect) -> Aspect:
    points = numeric(aspect.points, "points")
    if not points.size:
        points = np.empty((len(aspect.photographs), 0, 2))
    if points.ndim == 4 and points.shape[2] == 1:  # OpenCV's (n, 1, 2) for each view
        points = points[:, :, 0]
    if points.ndim != 3 or points.shape[2] != 2:
        raise InputError(f"reference points must have the shape (views, points, 2), not {points.shape}")
    limits.POINTS.check(points.size // 2)
    if np.isinf(points).any() or np.any(np.isnan(points[..., 0]) != np.isnan(points[..., 1])):
        raise InputError("a reference point must have two finite coordinates, or two NaNs where a view lacks it")
    views, count = points.shape[:2]
    if len(aspect.photographs) not in (0, views):
        raise InputError(f"there are {len(aspect.photographs)} photographs for {views} views")
    pictures = [None if photograph is None else _picture(photograph) for photograph in aspect.photographs]
    if not count and not any(pictures):
        raise InputError("reference views need points or photographs")
    return Aspect(
        np.array(points, float, order="C"),
        names_for(aspect.view_names, views, "views"),
        names_for(aspect.point_names, count, "points"),
        tuple(None if picture is None else as_photograph(picture.pixels, picture.palette) for picture in pictures),
        str(aspect.name),
    )
