"""Models, scenes, cameras and results, as files and as Python values."""

from recog.io.cameras import read_camera
from recog.io.checks import checked
from recog.io.entries import SceneEntry
from recog.io.images import read_picture
from recog.io.masks import MasksLike
from recog.io.models import model_paths, read_model
from recog.io.reading import Reading
from recog.io.results import parse_result, read_results, result_line
from recog.io.scenes import SceneLike, as_scene, scene_entries
from recog.io.spreadsheets import BOP_HEADER, CSV_HEADER, bop_rows, csv_rows

__all__ = [
    "BOP_HEADER",
    "CSV_HEADER",
    "MasksLike",
    "Reading",
    "SceneEntry",
    "SceneLike",
    "as_scene",
    "bop_rows",
    "checked",
    "csv_rows",
    "model_paths",
    "parse_result",
    "read_camera",
    "read_model",
    "read_picture",
    "read_results",
    "result_line",
    "scene_entries",
]
