"""One file, as a reader sees it."""

import codecs
import gzip
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Literal, cast

from bs4 import UnicodeDammit

from evocant.model import InputError, Memory, limits
from evocant.readers.catalog import Catalog
from evocant.readers.options import AddOptions

# A file up to this size is decoded whole. A larger one is streamed, which only formats made of records allow.
WHOLE_BYTES = 4 * limits.TEXT_CHARACTERS
SHOWN_PROBLEMS = 3
_MEANT: dict[str | None, str] = {"iso-8859-1": "cp1252"}  # as browsers and mail programs read that label


class UnsuitedError(InputError):
    """The file is not damaged, but holds nothing that reads as a memory."""


def opened(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def decoded(content: bytes, *encodings: str | None) -> UnicodeDammit:
    """By its byte-order mark, or else by the first of `encodings` and Windows-1252 that fits."""
    return UnicodeDammit(content, user_encodings=[_MEANT.get(name, name) for name in (*encodings, "cp1252") if name])


@dataclass
class Source:
    """`name` is the file's path inside the folder, and `id` the id that it was given.

    A reader notes here what it left out: `warn` for what was not needed, `reject` for a record that is wrong.
    """

    path: Path
    name: str
    id: str
    options: AddOptions
    catalog: Catalog
    namespace: str = "default"
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    rejected: int = 0
    dangling: bool = False  # it refers to a file that the folder may hold later
    # Ids are the same in every export, or were chosen as the memories' own, or mean something only in this file.
    ids: Literal["universal", "chosen", "local"] = "universal"

    def warn(self, message: str) -> None:
        if message not in self.warnings and len(self.warnings) < SHOWN_PROBLEMS:
            self.warnings.append(message)

    def reject(self, place: str, reason: object) -> None:
        self.rejected += 1
        if len(self.problems) < SHOWN_PROBLEMS:
            self.problems.append(f"{place}: {reason}")

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Read one record. If it is wrong it is reported by its place, and the rest of the file is still read."""
        try:
            yield
        except InputError as error:
            self.reject(place, error)
        except KeyError as error:
            self.reject(place, f"it has no {error}.")
        except (AttributeError, TypeError, ValueError) as error:
            self.reject(place, f"it is not laid out as this format requires ({error}).")

    def memories(self, place: str, make: Callable[..., Memory | None], *given: Any) -> list[Memory]:
        """What `make` makes of one record: one memory, or none if the record is empty or wrong."""
        memory = None
        with self.record(place):
            memory = make(*given)
        return [memory] if memory else []

    def binary(self) -> IO[bytes]:
        return opened(self.path)

    @cached_property
    def head(self) -> bytes:
        with self.binary() as stream:
            return stream.read(WHOLE_BYTES + 1)

    def release(self) -> None:
        """Let go of the file's content."""
        vars(self).pop("head", None)

    @property
    def large(self) -> bool:
        return len(self.head) > WHOLE_BYTES

    def text(self, declared: str | None = None) -> str:
        """The whole file. `declared` is the encoding that the file itself names."""
        if self.large:
            raise InputError(f"It is larger than {WHOLE_BYTES:,} bytes, the limit for one document. Split it.")
        if self.head in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return ""
        named = self.options.encoding or declared
        shifted = named and "2022" in named and self.head.isascii()  # ISO-2022 has 7 bits, so it passes for UTF-8
        found = decoded(self.head, named if shifted else "utf-8", named)
        text, used = found.unicode_markup or "", found.original_encoding or "utf-8"
        if text.count("\0") * 20 > len(text):
            raise InputError("It is not text, or is UTF-16 with no byte-order mark. Save it as UTF-8.")
        if found.contains_replacement_characters:
            self.warn("Some of its bytes could not be decoded. Give `encoding`, or save it as UTF-8.")
        elif not used.startswith("utf") and used != _MEANT.get(named, named):
            self.warn(f"It is not UTF-8, and was read as {used}. If that is wrong, give `encoding`.")
        return io.StringIO(text, newline=None).read()

    def lines(self) -> IO[str]:
        """The file as a stream of lines, whatever its size."""
        if self.large:
            return io.TextIOWrapper(self.binary(), self.options.encoding or "utf-8-sig")
        return io.StringIO(self.text())
