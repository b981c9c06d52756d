"""`recog calibrate`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import recog
from recog.cli.console import counted, progress, say
from recog.errors import InputError

_LEAST_COVERAGE = 0.5


def calibrate(
    pictures: Annotated[
        list[Path] | None, Argument(metavar="[PICTURE]", help="Photographs of the board, or folders of them.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="CAMERA", help="The JSON file to write.")] = None,
    board: Annotated[Path | None, Option(metavar="FILE", help="Draw the board to print, as PDF or PNG.")] = None,
    table: Annotated[
        Path | None, Option(metavar="PICTURE", help="The board lying on the table, which becomes the world's z = 0.")
    ] = None,
    square: Annotated[
        float, Option(metavar="SIZE", help="A printed square's side, in the models' unit. With --board, in mm.")
    ] = 25,
    thickness: Annotated[float, Option(metavar="SIZE", help="The board's, in the models' unit, for --table.")] = 0,
    camera: Annotated[
        Path | None, Option(metavar="FILE", help="An earlier calibration, in place of the pictures, for --table.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that is there.")] = False,
) -> None:
    """Draw a board to print, or turn photographs of it into a camera file.

    Take ten or more, with the board tilted in different directions and in all parts of the picture.
    """
    from recog import calibration, io
    from recog.calibration.board import check_free, check_square
    from recog.io.cameras import camera_json
    from recog.io.files import Blame

    if board:
        if pictures or output or table or camera:
            raise InputError("--board only draws the board; calibrate in a second call, from photographs of its print")
        calibration.save_board(board, square, force=force)
        say(f"{board}: print it at 100 %, and check that a square measures {square:g} mm")
        return
    if not output or bool(pictures) == bool(camera) or (camera and not table):
        raise InputError("give --board FILE; or pictures and -o CAMERA; or --camera, --table and -o CAMERA")
    check_square(square)
    with Blame(output):
        if output.suffix.lower() != ".json":
            raise InputError("a camera is written as .json")
        check_free(output, force)
    lens = io.read_camera(camera) if camera else _calibrated(pictures or [])
    if table:
        lens, rms = calibration.place_camera(lens, table, square, thickness)
        assert lens.plane is not None
        up, height = lens.plane
        tilt = math.degrees(math.acos(min(-up[2], 1)))
        say(f"table: error {rms:.2f} pixels; the camera is {height:.5g} above it, {tilt:.1f} degrees off vertical")
    output.write_bytes(camera_json(lens))
    say(f"{output}: written" + "; --table would add where the camera stands" * (table is None))


def _calibrated(paths: list[Path]) -> "recog.Camera":
    from recog import calibration
    from recog.io.files import listed
    from recog.io.images import IMAGE_SUFFIXES

    files = [
        file
        for path in paths
        for file in ([path / name for name in listed(path, IMAGE_SUFFIXES)] if path.is_dir() else [path])
    ]

    def watched() -> Iterator[Path]:
        for done, file in enumerate(files, 1):
            yield file
            advance(done, len(files))

    with progress("Reading") as advance:
        found = calibration.calibrate(watched())
    for name, cause in found.unused.items():
        say(f"recog: not used: {name}: {cause}")
    say(
        f"{counted(len(found.used), 'picture')}: error {found.rms:.2f} pixels; focal length {found.camera.fx:.1f} "
        f"± {found.focal_deviation:.1f}; the board covered {found.coverage:.0%} of the picture"
    )
    if found.coverage < _LEAST_COVERAGE:
        say("recog: distortion is a guess where the board has not been; add pictures of it near the edges")
    return found.camera
