"""Open a store for one recall, of which starting up is nearly all the time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from evocant.cli import cautions, waiting
from evocant.cli.options import StoreOptions

if TYPE_CHECKING:
    from evocant.engine import Evocant


@contextmanager
def briefly(store: StoreOptions) -> Iterator["Evocant"]:
    if store.embedder in (None, "default", "none"):  # another embedder's libraries may want the threads
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as they start
    with store.open() as memory, waiting.first_run():
        cautions.about_emptiness(memory)
        yield memory
        if (encoder := memory.recaller.encoder) and encoder.failure:
            waiting.warn_of_vectors(memory)
