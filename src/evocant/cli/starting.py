"""Open a store for one recall, of which starting up is nearly all the time."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from evocant.cli import cautions, waiting
from evocant.cli.options import StoreOptions
from evocant.model import ModelError

if TYPE_CHECKING:
    from evocant.engine import Evocant

# numba imports these if they are installed, only to learn whether they are. No kernel needs them.
_PROBED = ("scipy.linalg.cython_blas", "cffi")


@contextmanager
def briefly(store: StoreOptions, *, embeds: bool = True) -> Iterator["Evocant"]:
    """Another embedder's libraries may want what is left out here, so it gets an ordinary start."""
    lean = store.embedder in (None, "default", "none") and "numpy" not in sys.modules
    hidden = [name for name in _PROBED if lean and name not in sys.modules]
    if lean:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as they start
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with store.open() as memory, waiting.first_run():
            cautions.about_emptiness(memory)
            if lean and embeds and store.embedder != "none":
                _preload_model(memory)
            yield memory
            if (encoder := memory.recaller.encoder) and encoder.failure:
                waiting.warn_of_vectors(memory)
    finally:
        for name in hidden:
            del sys.modules[name]


def _preload_model(memory: "Evocant") -> None:
    """The model loads outside the interpreter's lock, so a second core does that while this one imports numba."""
    from evocant.analysis import embedders

    def load() -> None:
        with suppress(ModelError):  # the recall meets it again
            embedders.DEFAULT.embed_cue("")

    space = memory.store.namespace(memory.namespace).vectors.space()
    if space and space.name == embedders.DEFAULT_MODEL:
        threading.Thread(target=load).start()
