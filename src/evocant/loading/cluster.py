"""Analysis and embedding on a Ray cluster.

Workers run the same pure functions as a single process, and never touch the store: this process writes what they
return, in the order of the input. So a task that Ray runs twice changes nothing, the result equals a single-process
load, and the store's password never leaves this machine.
"""

import logging
import os
import pickle
import socket
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from evocant.analysis import Encoder
from evocant.loading import workers
from evocant.loading.writer import Progress, Writer
from evocant.model import EvocantError, Memory, checks, require
from evocant.store import Draft
from evocant.store.sql import batches as windows
from evocant.store.vectors import Embedded

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_BATCHES_PER_CORE = 8  # how much of the input is in flight at once, which keeps this process's memory flat
_CONNECT_SECONDS = 10
_jobs: dict[str, Callable[[Any], Any]] = {}  # on a worker: the latest job, so that its model loads once


def load(
    writer: Writer, records: Iterable[Memory | Mapping[str, Any]], address: str, progress: Progress | None = None
) -> list[str]:
    """`writer.remember_many`, with the work done on the cluster at `address`."""
    return writer.on_cluster(address).remember_many(records, progress=progress)


class Cluster:
    """`address` is what `ray.init` takes, such as "auto" or "host:6379". A session that is already open is used."""

    def __init__(self, address: str) -> None:
        self._address = checks.label("The Ray address", address)
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        os.environ.setdefault("RAY_USAGE_STATS_REPORT_URL", "off")
        self._ray = require("ray", "ray")
        self._data = require("ray.data", "ray")

    def analyse(self, batches: Iterable[list[Memory]], reader: workers.Reader) -> Iterator[list[Draft]]:
        return self._map(partial(workers.analyse, reader=reader), batches)

    def embed(self, batches: Iterable[dict[int, Memory]], encoder: Encoder) -> Iterator[list[Embedded]]:
        return self._map(partial(workers.embed, encoder=encoder), batches)

    def _map(self, function: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        ray = self._connect()
        try:
            task = partial(_run, uuid.uuid4().hex, ray.cloudpickle.dumps(function))
        except (TypeError, pickle.PicklingError) as error:
            raise EvocantError(f"This embedder cannot be sent to a cluster: {error}. Make it picklable.") from error
        cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
        for window in windows(batches, cores * _BATCHES_PER_CORE):
            try:
                for row in self._dataset(window).map(task, num_cpus=1).iter_rows():
                    result = pickle.loads(row["result"])
                    if isinstance(result, EvocantError):
                        raise result
                    yield result
            except ray.exceptions.RayError as error:
                said = str(error).strip().rpartition("\n")[2]
                raise EvocantError(
                    f"The Ray cluster failed: {said} Check that every node has this version of evocant, and run the "
                    "load again; nothing is stored twice."
                ) from error

    def _dataset(self, window: list[Batch]) -> Any:
        rows = [{"batch": pickle.dumps(batch)} for batch in window]
        dataset = self._data.from_items(rows, override_num_blocks=len(rows))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        return dataset

    def _connect(self) -> Any:
        if not self._ray.is_initialized():
            host, _, port = self._address.removeprefix("ray://").rpartition(":")
            try:
                if host and port.isdecimal():  # Ray itself would keep trying for minutes
                    socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
                self._ray.init(self._address, log_to_driver=False, logging_level="ERROR")
                logging.getLogger("ray.data").setLevel(logging.ERROR)  # it has its own level, and logs each window
            except (OSError, OverflowError, ValueError, RuntimeError, self._ray.exceptions.RayError) as error:
                raise EvocantError(
                    f"Cannot reach a Ray cluster at {checks.shown(self._address)}: {str(error).rstrip('.')}. "
                    "Check the address, or load without Ray."
                ) from error
        return self._ray


def _run(job: str, function: bytes, row: dict[str, bytes]) -> dict[str, bytes]:
    """On a worker. An error of ours is sent back as a result, so that it reaches the caller as itself."""
    if job not in _jobs:
        _jobs.clear()
        _jobs[job] = pickle.loads(function)
    try:
        result = _jobs[job](pickle.loads(row["batch"]))
    except EvocantError as error:
        result = error
    return {"result": pickle.dumps(result)}
