"""What is done to each scene, wherever it is done, and how that travels to a worker."""

import io
import logging
import pickle
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import attrs

from recog.errors import InputError, PluginError, RecogError
from recog.geometry.camera import Camera
from recog.io import SceneEntry, SceneLike, as_scene
from recog.library import Library
from recog.recognizer import Recognizer
from recog.registry.calls import one_line
from recog.results import Result
from recog.scene import Scene

Outcome = TypeVar("Outcome")
Chunk: TypeAlias = Sequence[tuple[int, SceneLike]]  # scenes, each with its place in the batch
Done: TypeAlias = tuple[list[Any], float]  # a chunk's outcomes, and the seconds that they took


class WorkerDied(Exception):
    """A chunk was lost with the process that ran it."""


class Workers(Protocol):
    """Processes that hold a job."""

    def count(self) -> int: ...

    def submit(self, chunk: Chunk) -> Callable[[], Done]:
        """Starts a chunk. What is returned waits for it, and may raise WorkerDied."""

    def close(self) -> None: ...


@attrs.frozen(eq=False)
class Job(Generic[Outcome]):
    """`finish` turns a scene's number, the scene (None if unread) and its result into what the caller wants back."""

    recognizer: Recognizer
    camera: Camera | None
    finish: Callable[[Library, int, Scene | None, Result], Outcome]

    def run(self, chunk: Chunk) -> Done:
        started = perf_counter()
        return [self.outcome(number, item) for number, item in chunk], perf_counter() - started

    def outcome(self, number: int, item: SceneLike) -> Outcome:
        """A bad scene becomes a result with an error. A damaged library ends the batch."""
        with self.recognizer.library.unchanged():  # for `finish` too, which may draw the models
            return self._outcome(number, item)

    def _outcome(self, number: int, item: SceneLike) -> Outcome:
        try:
            scene, result = self.recognizer.settle(as_scene(item, self.camera, self.recognizer.reading))
        except InputError as error:
            return self.failure(number, item, str(error))
        except RecogError:
            raise
        except Exception as error:
            logging.getLogger("recog").debug("scene %d failed", number, exc_info=True)
            return self.failure(number, item, one_line(error))
        return self.finish(self.recognizer.library, number, scene, result)

    def failure(self, number: int, item: SceneLike, cause: str) -> Outcome:
        known = item if isinstance(item, SceneEntry | Scene) else Scene()
        error = cause if known.name in cause else f"{known.name}: {cause}"
        result = Result(known.name, error=error, image_id=known.image_id, scene_id=known.scene_id)
        return self.finish(self.recognizer.library, number, None, result)


def pack(job: Job[Any]) -> bytes:
    """The job without its library, which travels by itself. Plugins defined in a script or notebook go by value."""
    import cloudpickle

    packed = io.BytesIO()
    pickler = cloudpickle.Pickler(packed)
    pickler.persistent_id = lambda value: "library" if value is job.recognizer.library else None
    try:
        pickler.dump(job)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise PluginError(f"a plugin cannot be sent to workers ({error}); use one job") from error
    return packed.getvalue()


def unpack(packed: bytes, library: Library, worker: str) -> Job[Any]:
    """The inverse of `pack`, in the worker that `worker` names."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, _: str) -> Library:
            return library

    try:
        job: Job[Any] = Unpickler(io.BytesIO(packed)).load()
    except (ImportError, AttributeError) as error:
        raise PluginError(f"{worker} lacks a plugin that this search needs ({error}); install it there") from None
    return job
