"""The state of a namespace and of its vectors, in plain words."""

from typing import Any

from evocant.analysis import Encoder, Space
from evocant.model import ModelError, ModelUnavailableError
from evocant.store import Namespace

_WITHOUT = "Running without a model, so recall uses words and links only"


def status(data: Namespace, encoder: Encoder | None) -> dict[str, Any]:
    """`vectors` is complete, incomplete, off, unavailable or mismatch; `notice` explains all but the first."""
    space, missing = data.vectors.space(), data.vectors.count_missing()
    counts = data.counts()
    if data.reader and counts["versions"] <= missing:  # any vectors that there are belong to hidden memories
        space = None
    state, notice = _vectors(encoder, space, missing)
    return {
        "location": data.store.location,
        "backend": data.store.backend,
        "format": data.store.format,
        "read_only": data.store.read_only,
        "namespace": data.name,
        "reader": None if data.reader is None else list(data.reader),
        **counts,
        "embedder": encoder.name if encoder else None,
        "embedded_with": space.name if space else None,
        "dimensions": space.dimensions if space else None,
        "missing_vectors": missing,
        "vectors": state,
        "notice": notice,
        "purge_pending": data.store.database.purge_pending(),
    }


def _vectors(encoder: Encoder | None, space: Space | None, missing: int) -> tuple[str, str | None]:
    if encoder is None:
        return "off", f"{_WITHOUT}: no embedder was given."
    try:
        if space or missing:  # an empty namespace is no reason to download a model
            encoder.check(space or encoder.space)
    except ModelUnavailableError as error:
        return "unavailable", f"{_WITHOUT}. {error}"
    except ModelError as error:
        return "mismatch" if space else "unavailable", str(error)
    if encoder.failure:
        return "unavailable", f"{_WITHOUT}. {encoder.failure}"
    if missing:
        return "incomplete", f"Memories with no vectors yet: {missing:,}. `evocant maintain` adds them."
    return "complete", None
