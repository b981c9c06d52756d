"""TIFF files whose samples are wider than Pillow keeps."""

import io
import struct
from typing import Any

from PIL.ExifTags import Base as Tag

from recog.errors import InputError
from recog.io import limits

_SHARED = (Tag.ImageWidth, Tag.ImageLength, Tag.Compression, Tag.Orientation, Tag.RowsPerStrip, Tag.Predictor)
_FIRST_ONLY = (*_SHARED, Tag.TileWidth, Tag.TileLength, Tag.BitsPerSample, Tag.SampleFormat)
_BY_PLANE = (Tag.StripOffsets, Tag.StripByteCounts, Tag.TileOffsets, Tag.TileByteCounts)
_PLANAR, _GREY, _LONG = 2, 1, 4


def deep_files(data: bytes) -> list[bytes]:
    """Files for OpenCV to decode: none where Pillow will do, the TIFF itself, or a grey one for each of its planes."""
    tags = _directory(data)
    size = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    limits.PIXELS.check(size[0] * size[1])
    following = _directory(data, tags.next) if tags.next else {}
    if size == (following.get(Tag.ImageWidth), following.get(Tag.ImageLength)):  # else a thumbnail
        raise InputError("the TIFF holds several pages; save each as its own file")
    bits, planes = tags.get(Tag.BitsPerSample, (1,))[0], tags.get(Tag.SamplesPerPixel, 1)
    planar = planes > 1 and tags.get(Tag.PlanarConfiguration) == _PLANAR
    if bits <= (8 if planes > 1 else 32) and not (planar and planes == 2):
        return []
    if planes > 4 or (planes == 2 and not planar) or (planar and tags.get(Tag.PhotometricInterpretation) not in (1, 2)):
        raise InputError(f"a TIFF with {planes} channels of {bits} bits is not supported; save it as grey or RGB")
    if not planar:
        return [data]
    return [_plane(data, tags, plane, planes) for plane in range(planes)]


def _directory(data: bytes, offset: int | None = None) -> Any:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    file = io.BytesIO(data)
    tags: Any = ImageFileDirectory_v2(data[: 16 if data[2] == ord("+") else 8])
    file.seek(offset or tags.next)
    tags.load(file)
    return tags


def _plane(data: bytes, tags: Any, plane: int, planes: int) -> bytes:
    """The file with a new directory that shows one plane alone. OpenCV would read planes as if interleaved."""
    order = "<" if data.startswith(b"II") else ">"
    listed = {
        tag: tags[tag] if isinstance(tags[tag], tuple) else (tags[tag],)
        for tag in _FIRST_ONLY + _BY_PLANE
        if tag in tags
    }
    listed[Tag.PhotometricInterpretation] = (_GREY,)
    entries, lists = b"", b""
    for tag, values in sorted(listed.items()):
        count = len(values) // planes if tag in _BY_PLANE else 1
        own = struct.pack(f"{order}{count}I", *values[plane * count * (tag in _BY_PLANE) :][:count])
        entries += struct.pack(f"{order}HHI", tag, _LONG, count)
        entries += own if count == 1 else struct.pack(f"{order}I", len(data) + len(lists))
        lists += own
    header = data[:2] + struct.pack(f"{order}HI", 42, len(data) + len(lists))
    return b"".join([header, data[8:], lists, struct.pack(f"{order}H", len(listed)), entries, bytes(4)])
