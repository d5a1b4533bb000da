"""How much there is to compute, and how long a processor takes for it."""

from collections.abc import Sequence
from typing import NamedTuple


class Work(NamedTuple):
    """Of one member. The members of a pack share its calls."""

    calls: float = 0  # of torch's operations, within a captured graph
    eager_calls: float = 0
    arithmetic: float = 0  # in matrix products, as floating-point operations
    traffic: float = 0  # bytes read and written

    def times(self, count: float) -> "Work":
        return Work(*(each * count for each in self))

    def plus(self, other: "Work") -> "Work":
        return Work(*map(sum, zip(self, other, strict=True)))


class Processor(NamedTuple):
    name: str
    call_seconds: float
    eager_call_seconds: float
    arithmetic_rate: float
    traffic_rate: float

    def seconds(self, pack: Sequence[Work]) -> float:
        shared = pack[0].calls * self.call_seconds + pack[0].eager_calls * self.eager_call_seconds
        own = (x.arithmetic / self.arithmetic_rate + x.traffic / self.traffic_rate for x in pack)
        return shared + sum(own)

    def __str__(self) -> str:
        return (
            f"{self.name} at {self.arithmetic_rate / 1e9:,.0f} GFLOP/s, "
            f"{self.traffic_rate / 1e9:,.0f} GB/s and {self.call_seconds * 1e6:g} µs an operation"
        )


V100 = Processor("a V100", 3e-6, 20e-6, 11e12, 750e9)
CORE = Processor("a CPU core", 6e-6, 6e-6, 60e9, 25e9)
