"""Tell which known rigid object is in one picture, where, and in what pose."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recog.arrays import Array as Array
    from recog.batch import find_all as find_all
    from recog.describe.crops import rendered_crop as rendered_crop
    from recog.errors import InputError as InputError
    from recog.errors import LibraryError as LibraryError
    from recog.errors import PluginError as PluginError
    from recog.errors import RecogError as RecogError
    from recog.fits import Fit as Fit
    from recog.fits import Support as Support
    from recog.geometry.camera import Camera as Camera
    from recog.geometry.mesh import Mesh as Mesh
    from recog.geometry.pose import Pose as Pose
    from recog.hookspecs import hookimpl as hookimpl
    from recog.jit import kernel as kernel
    from recog.library import Library as Library
    from recog.models import Column as Column
    from recog.models import Model as Model
    from recog.models import ModelSet as ModelSet
    from recog.options import Options as Options
    from recog.protocols import Candidates as Candidates
    from recog.protocols import Description as Description
    from recog.protocols import Estimator as Estimator
    from recog.protocols import Hits as Hits
    from recog.protocols import Hypotheses as Hypotheses
    from recog.protocols import Matcher as Matcher
    from recog.protocols import Query as Query
    from recog.protocols import Refiner as Refiner
    from recog.protocols import Representation as Representation
    from recog.protocols import Scorer as Scorer
    from recog.protocols import Search as Search
    from recog.recognizer import Recognizer as Recognizer
    from recog.registry import register as register
    from recog.results import Detection as Detection
    from recog.results import Result as Result
    from recog.results import Trial as Trial
    from recog.scene import Box as Box
    from recog.scene import Region as Region
    from recog.scene import Scene as Scene
    from recog.sources import Aspect as Aspect
    from recog.sources import PointCloud as PointCloud
    from recog.sources import PosedViews as PosedViews
    from recog.sources import ReferenceViews as ReferenceViews

# Names load on first use, so that `recog --help` does not wait for numpy, numba and faiss.
_PUBLIC = {
    "arrays": ("Array",),
    "batch": ("find_all",),
    "describe.crops": ("rendered_crop",),
    "errors": ("InputError", "LibraryError", "PluginError", "RecogError"),
    "fits": ("Fit", "Support"),
    "geometry.camera": ("Camera",),
    "geometry.mesh": ("Mesh",),
    "geometry.pose": ("Pose",),
    "hookspecs": ("hookimpl",),
    "jit": ("kernel",),
    "library": ("Library",),
    "models": ("Column", "Model", "ModelSet"),
    "options": ("Options",),
    "protocols": (
        "Candidates",
        "Description",
        "Estimator",
        "Hits",
        "Hypotheses",
        "Matcher",
        "Query",
        "Refiner",
        "Representation",
        "Scorer",
        "Search",
    ),
    "recognizer": ("Recognizer",),
    "registry": ("register",),
    "results": ("Detection", "Result", "Trial"),
    "scene": ("Box", "Region", "Scene"),
    "sources": ("Aspect", "PointCloud", "PosedViews", "ReferenceViews"),
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recog' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"recog.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
