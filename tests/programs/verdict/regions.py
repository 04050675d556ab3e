"""Adds 1,000 floats within a region, and 20,000 outside it."""

import purlin


def add(count: int) -> float:
    total = 0.5
    for _ in range(count):
        total += 0.25
    return total


add(10_000)
with purlin.region("solver"):
    add(1_000)
add(10_000)
