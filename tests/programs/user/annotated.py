"""Uses the module purlin. Its checks hold whether or not it is measured."""

import asyncio
import inspect
import sys
from typing import AsyncGenerator, Generator, List

import purlin


@purlin.region
def plain(x: int) -> int:
    """Doubles."""
    if x < 0:
        raise ValueError(x)
    return 2 * x


@purlin.region("echo", group="Generators")
def echo() -> Generator[int, int, str]:
    try:
        yield (yield 1)
    except KeyError:
        yield 7
    return "done"


@purlin.region
async def task() -> int:
    await asyncio.sleep(0)
    return plain(1)


@purlin.region
async def stream(closed: List[bool]) -> AsyncGenerator[int, None]:
    try:
        for i in range(5):
            yield i
    finally:
        await asyncio.sleep(0)
        closed.append(True)


async def tasks() -> None:
    assert list(await asyncio.gather(task(), task())) == [2, 2]
    closed: List[bool] = []
    numbers = stream(closed)
    assert await numbers.__anext__() == 0
    await numbers.aclose()
    assert closed == [True]


with purlin.region("whole"):
    assert (plain(2), plain.__name__, plain.__doc__) == (4, "plain", "Doubles.")
    try:
        plain(-1)
    except ValueError:
        pass
    generator = echo()
    assert [next(generator), generator.send(5), generator.throw(KeyError())] == [1, 5, 7]
    try:
        next(generator)
    except StopIteration as stop:
        assert stop.value == "done"
    assert inspect.isgeneratorfunction(echo) and inspect.iscoroutinefunction(task)
    assert inspect.isasyncgenfunction(stream)
    asyncio.run(tasks())
    with purlin.off(), purlin.off():
        plain(3)

purlin.Counter("big", "#", integer=True).record(2**60 + 1)
purlin.Counter("real").record(0.25)
purlin.marker("diverged", "größer", kind="error")
purlin.comment("the end")
print(purlin.is_measured(), hasattr(plain, "__wrapped__"), "ctypes" in sys.modules)
