"""A change that a user asks for, and what came of it.

>>> Change.parse("size-=2")
Change(name='size', value='-2', relative=True)
"""

import re
from collections.abc import Iterable, Mapping
from typing import Self

from styleflow_core.domain.attributes import Attribute, Reading, Value
from styleflow_core.domain.colours import Colour
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.frozen import Frozen
from styleflow_core.errors import StyleFlowError

LEAST_DELIVERED = 0.5  # of the asked change
SAME_COLOUR = 0.05  # in `Colour.distance`


class Change(Frozen):
    name: str
    value: float | str | tuple[float, ...]
    relative: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        """`size=3`, `size+=1` or `size-=1`."""
        match = re.fullmatch(r"\s*([^=]*?)\s*([-+]?)=\s*(\S.*?)\s*", text)
        if not match:
            raise StyleFlowError(
                f"Cannot read {text!r} as a change. Write NAME=VALUE, NAME+=AMOUNT or NAME-=AMOUNT."
            )
        name, sign, value = match.groups()
        if sign == "-":
            value = value[1:] if value.startswith("-") else "-" + value.removeprefix("+")
        return cls(name=name, value=value, relative=bool(sign))

    @classmethod
    def of(cls, name: str, value: Value, *, relative: bool = False) -> Self:
        try:
            return cls(name=name, value=value, relative=relative)  # type: ignore[arg-type]
        except ValueError:
            raise StyleFlowError(
                f"{name} cannot be {value!r}. Give a number, a name or a list of numbers."
            ) from None

    def check(self, domain: Domain) -> None:
        """Raise now what applying it would raise."""
        self.goal(domain, [0.0] * domain.attribute(self.name).width)

    def goal(self, domain: Domain, current: Reading) -> Reading:
        """The reading that it asks for, from a picture that reads `current`."""
        attribute = domain.attribute(self.name)
        if not self.relative and (signed := re.fullmatch(r"\s*\+\s*([\d.]+)\s*", str(self.value))):
            name, number = attribute.name, signed[1]
            raise StyleFlowError(
                f"{self} is ambiguous. Write {name}+={number} to add {number}, or {name}={number} to set it."
            )
        return (attribute.shifted if self.relative else attribute.target)(self.value, current)

    def __str__(self) -> str:
        """As `parse` reads it."""
        entries = self.value if isinstance(self.value, tuple) else (self.value,)
        text = ",".join(entry if isinstance(entry, str) else f"{entry:.10g}" for entry in entries)
        return f"{self.name}{'+=' if self.relative else '='}{text}"


def gather_changes(changes: Iterable[str | Change], values: Mapping[str, Value]) -> list[Change]:
    """A call's positional changes, then its keyword ones."""
    written = [Change.parse(change) if isinstance(change, str) else change for change in changes]
    return written + [Change.of(name, value) for name, value in values.items()]


class Edit(Frozen):
    change: Change
    before: float | str | tuple[float, ...]
    asked: float | str | tuple[float, ...]
    reached: float | str | tuple[float, ...]
    delivered: float
    """The share of the way from `before` to `asked` that was covered. Above 1, the edit went too far."""
    on_target: bool

    @classmethod
    def measured(
        cls,
        attribute: Attribute,
        change: Change,
        before: Reading,
        goal: Reading,
        reached: Reading,
        *,
        least_size: float = 0,
    ) -> Self:
        """The one place that says what was delivered, and whether that is on target.

        An edit is on target within a tolerance of its goal. A large one may miss by half of its size, up to two
        tolerances, or by a fifth of it, up to four.
        """
        size, tolerance = attribute.distance(before, goal), attribute.tolerance
        delivered = attribute.progress(before, reached, goal) if size > tolerance else 1.0
        size = max(size, least_size)
        allowed = max(tolerance, min(size / 2, 2 * tolerance), min(size / 5, 4 * tolerance))
        return cls(
            change=change.model_copy(update={"name": attribute.name}),
            before=attribute.value(before),  # type: ignore[arg-type]
            asked=attribute.value(goal),  # type: ignore[arg-type]
            reached=attribute.value(reached),  # type: ignore[arg-type]
            delivered=delivered,
            on_target=attribute.miss(before, reached, goal) <= allowed
            or attribute.value(reached) == attribute.value(goal),
        )

    @classmethod
    def painted(cls, change: Change, before: Colour | None, asked: Colour, reached: Colour | None) -> Self:
        """For an exact colour. The others are None where there was nothing to paint."""
        size, miss = (asked.distance(each) if each else 1 for each in (before, reached))
        return cls(
            change=change,
            before=str(before or "none"),
            asked=str(asked),
            reached=str(reached or "none"),
            delivered=1 - miss / max(size, SAME_COLOUR),
            on_target=miss <= SAME_COLOUR,
        )

    @property
    def failed(self) -> bool:
        """Under half of the change was delivered."""
        return not self.on_target and self.delivered < LEAST_DELIVERED

    def __str__(self) -> str:
        share = f"{max(self.delivered, 0):.0%}"
        if isinstance(self.asked, tuple):
            told = f"{self.change.name}: asked {self.change.value}, reached {share} of the way"
        else:
            before, asked, reached = map(short, (self.before, self.asked, self.reached))
            told = f"{self.change.name}: was {before}, asked {asked}, reached {reached}"
        if self.on_target:
            return told
        if self.delivered >= 1:
            return f"{told} (went too far)"
        return f"{told} (fell short, at {share} of the change: the rest is out of reach for this picture)"


def short(value: Value) -> str:
    return f"{round(value, 2 if abs(value) < 2 else 1) + 0.0:g}" if isinstance(value, float) else str(value)
