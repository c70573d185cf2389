"""The three ways in which a function is compiled with numba, and the cache that keeps the result between processes."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])
_MATH = {"reassoc", "contract", "arcp", "nsz"}  # sums may vectorise, while NaN and infinity keep their meaning
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": _MATH, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls."""
    dispatcher: Any = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """A compiled function that only kernels call. It may not allocate, which spares it all reference counting."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(Function, njit(**options)(function))


def allocating(function: Function) -> Function:
    """A compiled function that only kernels call, and that makes arrays of its own."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, njit(**options)(function))


class _Cache(FunctionCache):
    """What `cache=True` gives, with two changes. It uses numba internals, so the version is pinned."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that compiling needs, which takes a quarter of a new process's first recall."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only a kernel's own file, and would run stale code after a change to one that it calls."""
        return *super()._index_key(sig, codegen), _last_edit()  # type: ignore[no-untyped-call]


@cache
def _last_edit() -> int:
    package = Path(__file__).parents[1]
    return max(
        file.stat().st_mtime_ns for name in ("analysis", "index", "recall") for file in (package / name).rglob("*.py")
    )
