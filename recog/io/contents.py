"""What a picture or table holds, as a scene."""

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.io import limits
from recog.io.files import PathLike
from recog.io.images import Picture
from recog.io.reading import Reading
from recog.io.tables import Table
from recog.io.values import names_for
from recog.pictures import as_photograph, mask_regions, segment
from recog.pictures.backlight import is_backlit
from recog.pictures.polarity import whole_object
from recog.scene import Scene

_KEPT_SIDE = 320  # pixels of a posed photograph, which only colours a surface


def picture_scene(picture: Picture, reading: Reading) -> Scene:
    regions = mask_regions(picture.pixels, reading.kind, reading.foreground, picture.palette)
    if regions is None:
        photograph = as_photograph(picture.pixels, picture.palette)
        return Scene(size=picture.size, photograph=photograph, exif_camera=picture.exif_camera)
    numbered = tuple(attrs.evolve(region, instance=number) for number, region in enumerate(regions))
    return Scene(size=picture.size, regions=numbered, masked=True)


def table_scene(path: PathLike) -> Scene:
    table = Table(path, [("x", "y")])
    limits.POINTS.check(len(table))
    if not table.has("point"):
        return Scene(points=table.numbers("x", "y"))
    points, names = table.numbers("x", "y", gaps=True), names_for(table.words("point"), len(table), "points")
    seen = np.flatnonzero(~np.isnan(points[:, 0]))
    return Scene(points=points[seen], point_names=tuple(names[row] for row in seen))


def labelled(scene: Scene, label: str) -> Scene:
    """With every region and box, or else every object of a photograph, known to show one model."""
    return attrs.evolve(
        scene,
        regions=tuple(attrs.evolve(region, label=label) for region in scene.regions),
        boxes=tuple(attrs.evolve(box, label=label) for box in scene.boxes),
        label=label if scene.photograph is not None and not scene.masked else scene.label,
    )


def roughened(scene: Scene) -> Scene:
    """With masks that may be wrong in places."""
    return attrs.evolve(scene, regions=tuple(attrs.evolve(region, rough=True) for region in scene.regions))


def silhouette_in(picture: Picture) -> tuple[Array, Array | None]:
    """A boolean frame with all object pixels of a mask, label image or photograph; and a photograph's small copy."""
    regions = mask_regions(picture.pixels, palette=picture.palette)
    if regions is not None:
        return whole_object(regions, picture.size), None
    photograph = as_photograph(picture.pixels, picture.palette)
    regions, factor = segment(photograph), min(_KEPT_SIDE / max(picture.size), 1)
    size = [max(round(side * factor), 1) for side in picture.size]
    kept = None if is_backlit(photograph, regions) else cv2.resize(photograph, size, interpolation=cv2.INTER_AREA)
    return whole_object(regions, picture.size), kept
