"""The conditions of each picture in a set of samples, balanced over lists and ranges.

>>> toy = styleflow.load("toy").domain
>>> plan = SamplePlan.of(toy, [Change.parse("hue=red,blue"), Change.parse("lit=1")])
>>> [" ".join(map(str, conditions)) for conditions in plan.conditions(3, seed=0)]
['hue=red lit=1', 'hue=blue lit=1', 'hue=red lit=1']
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

from styleflow_core.domain.declaration import Domain
from styleflow_core.editing.changes import Change
from styleflow_core.errors import StyleFlowError

TRIES = 3


class Span(NamedTuple):
    name: str
    first: float
    last: float

    def at(self, share: float) -> Change:
        return Change.of(self.name, float(f"{self.first + share * (self.last - self.first):.4g}"))


Level = Change | Span


@dataclass(frozen=True)
class SamplePlan:
    factors: Sequence[Sequence[Level]]
    """What is listed for each attribute."""
    pair: Sequence[Change] = ()
    """Each picture is drawn with the first of these, and then edited to the second."""

    @classmethod
    def of(cls, domain: Domain, changes: Sequence[Change], pair: str | None = None) -> Self:
        """Every mistake is raised here, before anything is drawn."""
        factors = {domain.attribute(change.name).name: _levels(domain, change) for change in changes}
        sides = _sides(domain, pair) if pair else ()
        if sides and (name := domain.attribute(sides[0].name).name) in factors:
            raise StyleFlowError(f"{name} is both set and paired. Leave out one of the two.")
        return cls(list(factors.values()), sides)

    def conditions(self, count: int, seed: int) -> list[list[Change]]:
        """Every combination of the lists comes equally often, and covers each range evenly by itself."""
        cells, chance = self._cells(count), random.Random(seed)
        planned: list[list[Change]] = [[] for _ in range(count)]
        for position, cell in enumerate(cells):
            rows = planned[position :: len(cells)]
            for level in cell:  # a Latin hypercube: one value from each equal part, in a random order
                for row, part in zip(rows, chance.sample(range(len(rows)), len(rows)), strict=True):
                    row.append(
                        level.at((part + chance.random()) / len(rows)) if isinstance(level, Span) else level
                    )
        return planned

    def _cells(self, count: int) -> list[tuple[Level, ...]]:
        """Least used values first, so that each list is balanced even if not every combination fits."""
        left, used, cells = list(product(*self.factors)), Counter[Level](), []
        for _ in range(min(count, len(left))):
            cells.append(cell := min(left, key=lambda cell: sum(used[level] for level in cell)))
            left.remove(cell)
            used.update(cell)
        return cells


def _levels(domain: Domain, change: Change) -> list[Level]:
    if change.relative:
        raise StyleFlowError(f"Cannot sample with {change}. Use NAME=VALUE.")
    try:
        change.check(domain)  # first as a whole, since one vector has commas too
    except StyleFlowError:
        items = change.value.split(",") if isinstance(change.value, str) else change.value
        if isinstance(items, float) or not items:
            raise
        return [_level(domain, change.name, str(item).strip()) for item in items]
    return [change]


def _level(domain: Domain, name: str, text: str) -> Level:
    ends = text.split("..", 1)
    if len(ends) == 1:
        Change.of(name, text).check(domain)
        return Change.of(name, text)
    try:
        span = Span(name, float(ends[0]), float(ends[1]))
    except ValueError:
        raise StyleFlowError(
            f"{name}={text} is no range. Write two numbers, like 1..5, or a list with commas between."
        ) from None
    for end in span[1:]:
        Change.of(name, end).check(domain)
    return span


def _sides(domain: Domain, pair: str) -> list[Change]:
    """`NAME=FIRST,SECOND`, or the name alone of what a picture either has or has not."""
    if "=" in pair:
        sides = _levels(domain, Change.parse(pair))
    else:
        ends = domain.attribute(pair).large_changes(deviation=1)
        sides = [Change.of(pair, value) for value, relative in reversed(ends) if not relative]
    if len(sides) != 2 or any(isinstance(side, Span) for side in sides):
        raise StyleFlowError(f"A pair needs two values. Write {pair.partition('=')[0]}=FIRST,SECOND.")
    return [side for side in sides if isinstance(side, Change)]
