"""A script that spends its time calling: recursion, methods, closures, generators and built-ins."""

from typing import Iterator


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x, self.y = x, y

    def __add__(self, other: "Point") -> "Point":
        return Point(self.x + other.x, self.y + other.y)

    def length(self) -> int:
        return abs(self.x) + abs(self.y)


def walk(steps: int) -> Iterator[Point]:
    here = Point(0, 0)
    for step in range(steps):
        here += Point(step % 3 - 1, step % 5 - 2)
        yield here


words = sorted(map(str, range(500_000)), key=lambda word: word[::-1])
print("result", fibonacci(33) + sum(point.length() for point in walk(1_000_000)) + int(words[-1]))
