"""Regions, counters and markers for Purlin.

    @purlin.region
    def solve(): ...

    with purlin.region("setup"): ...

Run the program with `purlin run -- python3 app.py`. Otherwise the decorator returns the function
itself, and all else does nothing.
"""
# SPDX-License-Identifier: MIT OR Apache-2.0

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would cost an unmeasured program milliseconds.
if TYPE_CHECKING:
    from typing import Any, AsyncGenerator, Callable, Generator, Literal, TypeVar, overload

    _Function = TypeVar("_Function", bound=Callable[..., Any])

__all__ = ["Counter", "Region", "comment", "is_measured", "marker", "off", "region"]

_MARKER_TYPES = {"error": 1, "warning": 2, "hint": 3}
_SIGNED, _DOUBLE = 1, 4


class _Api:
    """The functions of vt_user.h, from the library that is already in this process."""

    def __init__(self) -> None:
        import ctypes

        # The calls are too short to be worth giving up the interpreter's lock.
        process = ctypes.PyDLL(None)

        def bind(stem: str, *arguments: Any) -> Callable[..., int]:
            function = process[f"VT_User_{stem}__"]
            if arguments:
                function.argtypes = arguments
            return function

        # ctypes passes bytes and small integers fastest when it is told no types.
        self.define = bind("def")
        self.start = bind("start2")
        self.end = bind("end2")
        self.on = bind("trace_on")
        self.off = bind("trace_off")
        self.is_on = bind("is_trace_on")
        self.define_group = bind("count_group_def")
        self.define_counter = bind("count_def")
        self.signed = bind("count_signed_val", ctypes.c_uint, ctypes.c_longlong)
        self.double = bind("count_double_val", ctypes.c_uint, ctypes.c_double)
        self.define_marker = bind("marker_def")
        self.marker = bind("marker")
        self.comment = bind("comment")


def _connect() -> _Api | None:
    # The library sets this in every process that it measures.
    if "PURLIN_RUN" not in os.environ and "libpurlin" not in os.environ.get("LD_PRELOAD", ""):
        return None
    try:
        return _Api()
    except (AttributeError, ImportError, OSError, TypeError):
        return None


_api = _connect()


def _bytes(text: object) -> bytes:
    return str(text).replace("\0", "\\0").encode(errors="backslashreplace")


def is_measured() -> bool:
    """Whether Purlin is in this process."""
    return _api is not None


class Region:
    """What `region(name)` gives: a context manager and a decorator. It may be kept and reused."""

    __slots__ = ("_name", "_group", "_id")

    def __init__(self, name: str | None, group: str | None) -> None:
        self._name, self._group, self._id = name, group, 0

    def _define(self, api: _Api, default_name: str, file: str, line: int) -> int:
        name = default_name if self._name is None else self._name
        group = None if self._group is None else _bytes(self._group)
        return api.define(_bytes(name), group, _bytes(file), line)

    def __enter__(self) -> None:
        if _api:
            if not self._id:
                caller = sys._getframe(1)
                code = caller.f_code
                self._id = self._define(_api, code.co_name, code.co_filename, caller.f_lineno)
            _api.start(self._id)

    def __exit__(self, *_: object) -> None:
        if _api:
            _api.end(self._id)

    def __call__(self, function: _Function) -> _Function:
        if not _api:
            return function
        import functools
        import inspect

        if isinstance(function, (staticmethod, classmethod)):
            method: Any = type(function)(self(function.__func__))
            return method  # type: ignore[no-any-return]
        # A wrapper would be no class any more.
        if inspect.isclass(function):
            return function  # type: ignore[return-value]
        code = getattr(inspect.unwrap(function), "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else ("", 0)
        name = getattr(function, "__qualname__", type(function).__qualname__)
        wrapper: Any = _wrap(_api, self._define(_api, name, file, line), function)
        functools.update_wrapper(wrapper, function)
        return wrapper  # type: ignore[no-any-return]


def _wrap(api: _Api, region_id: int, function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of the same kind. One that suspends is in its region only while it runs."""
    import inspect
    import types

    start, end = api.start, api.end

    def plain(*arguments: Any, **keywords: Any) -> Any:
        start(region_id)
        try:
            return function(*arguments, **keywords)
        finally:
            end(region_id)

    @types.coroutine
    def drive(inner: Any) -> Generator[Any, Any, Any]:
        resume, value = inner.send, None
        while True:
            start(region_id)
            try:
                yielded = resume(value)
            except StopIteration as stop:
                return stop.value
            finally:
                end(region_id)
            try:
                resume, value = inner.send, (yield yielded)
            except GeneratorExit:
                inner.close()
                raise
            except BaseException as error:
                resume, value = inner.throw, error

    def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        return (yield from drive(function(*arguments, **keywords)))

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        return await drive(function(*arguments, **keywords))

    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*arguments, **keywords)
        # Else the event loop would close it too, at the same time as this one does.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
        step = inner.asend(None)
        sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                yielded = await drive(step)
            except StopAsyncIteration:
                return
            try:
                step = inner.asend((yield yielded))
            except GeneratorExit:
                await drive(inner.aclose())
                raise
            except BaseException as error:
                step = inner.athrow(error)

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.iscoroutinefunction(function):
        return coroutine
    if inspect.isgeneratorfunction(function):
        flags = getattr(getattr(function, "__code__", None), "co_flags", 0)
        return types.coroutine(generator) if flags & inspect.CO_ITERABLE_COROUTINE else generator
    return plain


_UNMEASURED = Region(None, None)

if TYPE_CHECKING:

    @overload
    def region(name: str | None = None, group: str | None = None) -> Region: ...
    @overload
    def region(name: _Function) -> _Function: ...


def region(name: Any = None, group: str | None = None) -> Any:
    """Marks a region: `with region("name"):`, `@region("name")` or `@region`.

    Without a name it has the function's. The default group is "Application".
    """
    if callable(name):
        return Region(None, group)(name)
    return Region(name, group) if _api else _UNMEASURED


class off:
    """A context manager within which this thread records nothing. It may be nested."""

    def __enter__(self) -> None:
        self._was_on = bool(_api and _api.is_on())
        if _api and self._was_on:
            _api.off()

    def __exit__(self, *_: object) -> None:
        if _api and self._was_on:
            _api.on()


class Counter:
    """A quantity that changes over time. Values are floats, or with `integer` 64-bit integers."""

    def __init__(self, name: str, unit: str = "", group: str = "User", integer: bool = False):
        self._id, self._integer = 0, integer
        if _api:
            kind, group_id = _SIGNED if integer else _DOUBLE, _api.define_group(_bytes(group))
            self._id = _api.define_counter(_bytes(name), _bytes(unit), kind, group_id)

    def record(self, value: float) -> None:
        """Records its value from now on."""
        if not _api:
            return
        if self._integer and -(2**63) <= value < 2**63 and value == int(value):
            _api.signed(self._id, int(value))
        else:
            _api.double(self._id, float(value))


def marker(name: str, text: str, kind: Literal["error", "warning", "hint"] = "hint") -> None:
    """Marks this moment."""
    if _api:
        _api.marker(_api.define_marker(_bytes(name), _MARKER_TYPES.get(kind, 0)), _bytes(text))


def comment(text: str) -> None:
    """Puts a comment at this moment."""
    if _api:
        _api.comment(_bytes(text))
