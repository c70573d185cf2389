"""An embedder with its output checked, and the identity of the vector space that it writes to."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evocant.analysis.embedders import DEFAULT_MODEL, Embedder
from evocant.model import EvocantError, InputError, ModelError, ModelUnavailableError

Vectors = NDArray[np.float32]
_RETRY_SECONDS = 300

_UNRELATED = """
The invoice was paid on Tuesday.|Volcanic soil is good for vines.|Can you pick up the children after school?
The compiler rejects this function.|She was elected to parliament in 1987.|Simmer the lentils for twenty minutes.
Our team lost the final on penalties.|The patient reports pain in the left knee.|I have started learning the cello.
Interest rates rose again last quarter.|The northern road is closed by snow.|He directed three silent films.
Otters sleep holding hands.|Sign the lease before the end of the month.|The telescope found a faint galaxy.
We painted the kitchen yellow.|The treaty ended a long war at sea.|My flight lands at half past six.
Replace the brake pads every year.|What a lovely poem that was!|The server ran out of memory overnight.
Monks copied these manuscripts by hand.|The judge dismissed the appeal.|Wool jumpers are on sale.
"""
_PROBES = _UNRELATED.strip().replace("\n", "|").split("|")


@dataclass(frozen=True)
class Space:
    """Which model wrote a namespace's vectors. `probe` is its vector for a fixed sentence, and tells apart two models
    of one name. `centre` is taken off every vector when a model puts even unrelated texts close together.
    """

    name: str
    probe: tuple[float, ...]
    centre: tuple[float, ...]

    @property
    def dimensions(self) -> int:
        return len(self.probe)


class Encoder:
    def __init__(self, embedder: Embedder) -> None:
        if not callable(embedder):
            raise InputError("embedder must be a callable from a list of texts to their vectors, or None.")
        self.embedder = embedder
        self.name = str(getattr(embedder, "name", None) or getattr(embedder, "__name__", type(embedder).__name__))
        self.english_only = bool(getattr(embedder, "english_only", False))
        self.failure: str | None = None
        self._retry_at = 0.0
        self._accepted: Space | None = None

    def passages(self, texts: list[str]) -> Vectors:
        """Unit vectors, one row for each text."""
        return self._checked(lambda: self.embedder(texts), len(texts))

    def cue(self, text: str) -> Vectors:
        special = getattr(self.embedder, "embed_cue", None)
        vector: Vectors = self._checked(lambda: [special(text)] if special else self.embedder([text]), 1)[0]
        return vector

    @cached_property
    def space(self) -> Space:
        if self.name == DEFAULT_MODEL:  # known to need no centring, which spares a new store the probes
            return Space(self.name, tuple(self._probe.tolist()), (0.0,) * len(self._probe))
        mean = self.passages(_PROBES).mean(axis=0)
        return Space(self.name, tuple(self._probe.tolist()), tuple((mean * (mean @ mean > 0.25)).tolist()))

    def check(self, stored: Space) -> None:
        """Refuse to mix this model's vectors with another's."""
        if stored is self._accepted:
            return
        probe, centre = self._probe, np.array(stored.centre)
        if len(probe) == stored.dimensions and np.linalg.norm(probe - stored.probe) <= 0.4 * (1 - centre @ centre):
            self._accepted = stored
            return
        raise ModelError(
            f"This namespace was embedded with {stored.name} ({stored.dimensions} dimensions), which is not "
            f"{self.name} ({len(probe)} dimensions). Open it with that embedder, or embed it again with "
            "maintain(reembed=True) or `evocant maintain --reembed`."
        )

    @cached_property
    def _probe(self) -> Vectors:
        vector: Vectors = self.passages(_PROBES[:1])[0]
        return vector

    def _checked(self, run: Callable[[], Any], count: int) -> Vectors:
        if self.failure and time.monotonic() < self._retry_at:  # a download that failed is slow to fail again
            raise ModelUnavailableError(self.failure)
        try:
            vectors = np.asarray(run(), np.float32)
        except ModelUnavailableError as error:
            self.failure, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
            raise
        except EvocantError:
            raise
        except Exception as error:
            raise ModelError(f"The embedder {self.name} failed: {error}") from error
        self.failure = None
        lengths = np.einsum("ij,ij->i", vectors, vectors).tolist() if vectors.ndim == 2 and vectors.size else []
        if len(lengths) != count or not math.isfinite(sum(lengths)):
            raise ModelError(
                f"The embedder {self.name} must return one finite vector for each text. "
                f"For {count} it gave an array of shape {vectors.shape}."
            )
        return vectors * np.array([[max(length, 1e-24) ** -0.5] for length in lengths], np.float32)
