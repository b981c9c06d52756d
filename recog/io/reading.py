"""The options that overrule what is worked out from a picture."""

from typing import get_args

import attrs

from recog.errors import InputError
from recog.pictures import Kind


@attrs.frozen(kw_only=True)
class Reading:
    """How to read scenes.

    Attributes:
        kind: What pictures are.
        foreground: Which pixels of a mask are the object: "auto", "light", "dark", or one stored value, such as "3".
        label: The model that every object in a picture is known to be.
        detections: A BOP or COCO detection file, whose masks and boxes replace those of a BOP folder or COCO file;
            or a folder of YOLO's text files, one for each photograph, of the same stem.
        categories: Whether the category of a COCO annotation or a detection names its model.
        masks: A folder with a mask or label image for each photograph, of the same stem. `kind` "mask" or "labels",
            and `foreground`, then describe those.
        rough_masks: Whether a segmenter made the masks, so that they may be wrong in places.
        initial: A results file of poses to start from. Only those are refined, and nothing is searched for.
        targets: BOP's list of the objects in each image. A batch passes over the images that it does not list.
        exif: Whether a photograph's EXIF focal length may stand in for a camera that is not given.
    """

    kind: Kind = "auto"
    foreground: str = attrs.field(default="auto", converter=str)
    label: str | None = None
    detections: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    categories: bool = False
    masks: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    rough_masks: bool = False
    initial: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    targets: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    exif: bool = True

    def __attrs_post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise InputError(f"kind must be one of {', '.join(get_args(Kind))}, not {self.kind!r}")
        if self.foreground not in ("auto", "light", "dark") and not self.foreground.isdecimal():
            raise InputError(f"foreground must be auto, light, dark or a pixel value, not {self.foreground!r}")
        if self.masks is not None and self.detections is not None:
            raise InputError("masks come from a folder or from a detection file, not from both")


AUTOMATIC = Reading()
