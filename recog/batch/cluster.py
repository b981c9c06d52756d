"""Workers of a Dask cluster. They read scenes from the paths that this process sees."""

import asyncio
import logging
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import attrs

from recog.batch.job import Chunk, Done, Job, WorkerDied, pack, unpack
from recog.errors import PluginError, RecogError
from recog.io import SceneEntry

try:
    import distributed
except ImportError:
    raise RecogError("a cluster needs Dask: pip install 'recog3d[dask]'") from None

_PREFIX = "recog-job"
_WAIT_SECONDS = 10  # for the scheduler to answer
_RECOUNT_SECONDS = 2.0  # how soon workers that join get their share
_LOST = (CancelledError, asyncio.CancelledError, OSError, RuntimeError)  # how a client's calls fail without a scheduler
_unpacking = threading.Lock()


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`. Dask's own log, which tells of a lost one in tracebacks, is muted."""
    if not logging.getLogger("recog").isEnabledFor(logging.DEBUG):
        for handler in logging.getLogger("distributed").handlers:  # one, which all its loggers share
            handler.setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_WAIT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RecogError(f"{address}: no Dask scheduler answers there ({error})") from None
    try:
        yield client
    finally:
        with suppress(*_LOST):
            client.close()  # type: ignore[no-untyped-call]


class _Shipment(distributed.WorkerPlugin):
    """The scheduler hands a worker plugin once to each worker, also to those that join or restart later."""

    def __init__(self, job: Job[Any]) -> None:
        with job.recognizer.library.unchanged():
            self._library = pickle.dumps(job.recognizer.library)
        self._packed = pack(job)
        self._job: Job[Any] | None = None

    def job(self, worker: str) -> Job[Any]:
        with _unpacking:
            if self._job is None:
                self._job = unpack(self._packed, pickle.loads(self._library), f"the worker at {worker}")
                self._library = b""
            return self._job


class Cluster:
    """Implements `Workers`."""

    def __init__(self, job: Job[Any], client: Any) -> None:
        self._client = client
        self._name = f"{_PREFIX} {client.id} {uuid.uuid4().hex}"
        self._futures: set[Any] = set()
        self._count, self._recount_at = 1, 0.0
        if not client.nthreads():
            logging.getLogger("recog").warning("the scheduler has no workers yet; waiting for one")
            client.wait_for_workers(1)
        try:
            for name in client.run_on_scheduler(_abandoned):
                client.unregister_worker_plugin(name)
            client.register_plugin(_Shipment(job), self._name)
        except ImportError as error:
            raise PluginError(f"the scheduler and every worker need recog installed ({error})") from None

    def count(self) -> int:
        if time.monotonic() > self._recount_at:
            with self._connection():
                self._count = max(sum(self._client.nthreads().values()), 1)
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return self._count

    def submit(self, chunk: Chunk) -> Callable[[], Done]:
        anchored = [(number, item.absolute() if isinstance(item, SceneEntry) else item) for number, item in chunk]
        with self._connection():
            future = self._client.submit(_Task(self._name, anchored), key=f"recog-{uuid.uuid4().hex}")
        self._futures.add(future)

        def wait() -> Done:
            try:
                with self._connection():
                    done: Done = future.result()
            except distributed.KilledWorker as error:
                raise WorkerDied from error
            self._futures.discard(future)
            return done

        return wait

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(*_LOST):
                self._client.cancel(list(self._futures))
                self._client.unregister_worker_plugin(self._name)

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Tells a lost scheduler, whatever Dask raises for it, from the fault of a task."""
        try:
            yield
        except (Exception, asyncio.CancelledError) as error:
            cut = (CancelledError, asyncio.CancelledError, distributed.core.CommClosedError)  # type: ignore[attr-defined]
            if isinstance(error, cut) or self._client.status != "running":
                raise RecogError("the Dask scheduler was lost, or cancelled the work") from None
            raise


@attrs.frozen(eq=False)
class _Task:
    """A chunk in a form that Dask does not search for futures and keys."""

    shipment: str
    chunk: Chunk

    def __call__(self) -> Done:
        worker = distributed.get_worker()
        shipment = worker.plugins[self.shipment]
        assert isinstance(shipment, _Shipment)
        return shipment.job(worker.address).run(self.chunk)


def _abandoned(dask_scheduler: Any) -> list[str]:
    """Shipments whose client was killed before it could withdraw them."""
    ours = [name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX)]
    return [name for name in ours if not any(client in name for client in dask_scheduler.clients)]
