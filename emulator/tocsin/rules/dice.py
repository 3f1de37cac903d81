"""Dice as weighted distributions, so that a pool of any size is rolled and counted as one die."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate

MOST_DICE = 100
MOST_SIDES = 100
_LUCK_BYTES = 16


@dataclass(frozen=True, slots=True)
class Dice:
    """The total of `count` dice with `sides` sides each."""

    count: int
    sides: int

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_DICE:
            raise ValueError(f"a pool holds 1 to {MOST_DICE} dice, not {self.count}")
        if not 2 <= self.sides <= MOST_SIDES:
            raise ValueError(f"a die has 2 to {MOST_SIDES} sides, not {self.sides}")

    def __str__(self) -> str:
        return f"{self.count}d{self.sides}"

    @property
    def lowest(self) -> int:
        return self.count

    @property
    def highest(self) -> int:
        return self.count * self.sides

    @property
    def mean(self) -> int:
        """What the dice show in a game without luck: the mean, rounded down."""
        return self.count * (self.sides + 1) // 2

    @property
    def ways(self) -> tuple[int, ...]:
        """In how many ways each total comes up, from the lowest to the highest."""
        return _ways(self.count, self.sides)

    def roll(self, key: bytes) -> int:
        """A fair roll that depends on `key` alone.

        The key is hashed to a fraction between 0 and 1, and the roll is the total at that point of the
        distribution. So with the same key, a lucky roll stays lucky when the pool grows or shrinks.
        """
        luck = int.from_bytes(blake2b(key, digest_size=_LUCK_BYTES).digest())
        running = _running_ways(self.count, self.sides)
        return self.count + bisect_right(running, luck * running[-1] >> 8 * _LUCK_BYTES)


@lru_cache(maxsize=128)
def _ways(count: int, sides: int) -> tuple[int, ...]:
    """The coefficients of (1 + x + ... + x^(sides-1))^count.

    Differentiating that power ties each coefficient to three earlier ones. That makes the work
    linear in the number of totals, where adding one die at a time would be quadratic.
    """
    spread = count * (sides - 1)
    ways = [0] * sides + [1]  # the zeros stand for totals below the lowest
    for k in range(1, spread // 2 + 1):
        ways.append(
            (
                (count + k - 1) * ways[-1]
                + (k - sides - count * sides) * ways[-sides]
                + (spread + sides + 1 - k) * ways[-sides - 1]
            )
            // k
        )
    rising = ways[sides:]
    falling = rising[: (spread + 1) // 2][::-1]
    return (*rising, *falling)


@lru_cache(maxsize=128)
def _running_ways(count: int, sides: int) -> tuple[int, ...]:
    return tuple(accumulate(_ways(count, sides)))
