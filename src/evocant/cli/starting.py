"""Open a store for one recall, of which starting up is nearly all the time."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from evocant.cli import cautions, waiting
from evocant.cli.options import StoreOptions

if TYPE_CHECKING:
    from evocant.engine import Evocant

# numba imports these if they are installed, only to learn whether they are. No kernel needs them.
_PROBED = ("scipy.linalg.cython_blas", "cffi")


@contextmanager
def briefly(store: StoreOptions) -> Iterator["Evocant"]:
    """Another embedder's libraries may want what is left out here, so it gets an ordinary start."""
    lean = store.embedder in (None, "default", "none") and "numpy" not in sys.modules
    hidden = [name for name in _PROBED if lean and name not in sys.modules]
    if lean:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as they start
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with store.open() as memory, waiting.first_run():
            cautions.about_emptiness(memory)
            yield memory
            if (encoder := memory.recaller.encoder) and encoder.failure:
                waiting.warn_of_vectors(memory)
    finally:
        for name in hidden:
            del sys.modules[name]
