"""What a caller may do, and how its mistakes and our faults are told. MCP and HTTP share this."""

from __future__ import annotations

import logging
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from evocant.model import AccessError, EvocantError, checks

if TYPE_CHECKING:
    from evocant.engine import Evocant

log = logging.getLogger("evocant")


@dataclass(frozen=True)
class Access:
    """A handle that is already narrowed to the caller's namespace and principals."""

    memory: Evocant
    writable: bool = True

    def for_writing(self) -> Evocant:
        if not self.writable:
            raise AccessError("This connection may only read. Ask the store's owner for write access.")
        return self.memory


class Arguments(BaseModel):
    """Gives the shape of a call. Ranges and defaults stay with the core, so that they exist once."""

    model_config = ConfigDict(extra="forbid")

    def given(self, *without: str) -> dict[str, Any]:
        values = self.model_dump(exclude_unset=True, exclude=set(without))
        return {name: value for name, value in values.items() if value is not None}


def warm_up(opened: Callable[[], Evocant]) -> None:
    """Load the model, the index and the kernels in the background. A failure is met again by the first call."""

    def warm() -> None:
        try:
            opened().warm()
        except EvocantError as error:
            log.error("%s", error)

    threading.Thread(target=warm, name="evocant-warm", daemon=True).start()


def mistakes(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's first few findings in one line, without the values, which may be memory text."""
    return " ".join(map(_mistake, islice(errors, 3)))


def _mistake(error: Mapping[str, Any]) -> str:
    start, *rest = error["loc"] or ("body",)
    field = checks.shown(".".join(map(str, rest if rest and start in ("body", "query") else [start, *rest])))
    match error["type"]:
        case "json_invalid":
            return f"The body is not JSON at character {rest[0]}: {error['ctx']['error']}."
        case "extra_forbidden":
            return f"There is no field {field}."
        case "missing":
            return f"{field} is required."
        case "model_attributes_type" | "model_type":
            return f"{field} must be a JSON object."
    return f"{field}: {error['msg']}."


def fault(error: BaseException) -> str:
    """Log where a bug struck, and return what to tell the caller. Its message may quote a memory, so it is left out."""
    log.error("Unexpected %s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"evocant failed unexpectedly ({type(error).__name__}). The server's log says where; please report it."
