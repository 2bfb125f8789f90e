"""The five kinds of attribute, and how users write and read their values.

A *reading* is an attribute's value as numbers: one for most kinds, a probability for each choice of a
categorical attribute, and the entries of a vector. The rest of the core never asks what kind an attribute is. It
calls the methods of `Attribute`, so a new kind is one class.
"""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import correlation, fmean, median
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from styleflow_core.domain.colours import Colour
from styleflow_core.domain.effects import Effect
from styleflow_core.domain.frozen import Frozen
from styleflow_core.errors import StyleFlowError, unknown

Reading = Sequence[float]
Value = float | str | Sequence[float]
NAME_PATTERN = r"^[a-z][a-z0-9_]*$"
_SWITCHES = (("false", "true"), ("no", "yes"), ("off", "on"))

SWEEP_SEGMENTS = 4
WIDEST_TURN = 30  # degrees between two knots of a sweep


class Code(NamedTuple):
    """How networks and flows take a reading. `networks.coding` has the formulas."""

    name: Literal["plain", "logit", "log_probabilities", "circle"]
    numbers: tuple[float, ...] = ()


class Attribute(Frozen):
    kind: ClassVar[str]

    name: str = Field(pattern=NAME_PATTERN)
    description: str = ""
    aliases: tuple[str, ...] = ()
    tolerance: float = Field(gt=0)
    """An edit has arrived when it is this close to its target."""
    follow_through: float = Field(0, ge=0)
    """The share by which an edit goes on once it has arrived, for a thing that is read before it is drawn whole."""
    effect: Effect | None = None
    """How an edit shows in a photo. Without one, the whole subject is drawn anew."""

    @property
    def width(self) -> int:
        return 1

    @property
    def layout(self) -> str:
        """What the numbers of a reading stand for. Fitted files store it, so the wording must not change."""
        return self.kind

    @property
    def code(self) -> Code:
        return Code("plain")

    @property
    def words(self) -> Sequence[str]:
        """Its values that are names."""
        return ()

    @property
    def is_one_way(self) -> bool:
        """Whether raising it is another edit than lowering it, as growing is and turning is not."""
        return False

    @property
    def drift_limit(self) -> float:
        """How far another edit may drag it before it is put back. Less would only chase the noise in readings."""
        return 3 * self.tolerance

    @property
    @abstractmethod
    def valid_values(self) -> str:
        """What may be asked for, in words."""

    @abstractmethod
    def target(self, value: Value, current: Reading) -> Reading:
        """The reading that `name=value` asks for."""

    @abstractmethod
    def large_changes(self, deviation: float, size: float = 0) -> list[tuple[Value, bool]]:
        """Values to train and score edits with, each with whether it is relative.

        `deviation` is that of the data. `size`, from 0 to 1, goes from the smallest of such steps to the largest.
        """

    def colour(self, value: Value) -> Colour | None:
        """The paint that `name=value` asks for, if its values are colours."""
        return None

    def is_exact(self, value: Value) -> bool:
        """Whether that is a colour which no reading stands for, so that the flow can only come near it."""
        return False

    def has(self, reading: Reading, goal: Reading) -> bool:
        """Whether a picture that reads so is already what `goal` asks for."""
        return self.distance(reading, goal) <= self.tolerance or self.value(reading) == self.value(goal)

    def label(self, text: str) -> Reading:
        """The reading in a cell of a table of labels."""
        return self.target(text, [0.0] * self.width)

    def askable(self, value: Value) -> Value:
        """The nearest to a real subject's value that an edit may ask for."""
        return value

    def knots(self, stops: Sequence[Value]) -> Sequence[Value]:
        """The values at which a sweep through `stops` is landed."""
        return stops

    def thumbnails(self, reading: Reading) -> dict[str | None, Any]:
        """PIL images of the reading, under None, and of where each named value would take it."""
        return {}

    def shifted(self, amount: Value, current: Reading) -> Reading:
        """The reading that `name+=amount` asks for."""
        raise StyleFlowError(f"{self.name} has no order, so += and -= do not apply. Use {self.name}=VALUE.")

    def value(self, reading: Reading) -> Value:
        """A reading as users see it."""
        return reading[0]

    def distance(self, first: Reading, second: Reading) -> float:
        """In the unit of `tolerance`."""
        return math.dist(first, second)

    def miss(self, start: Reading, reached: Reading, goal: Reading) -> float:
        """How far from its goal an edit ended."""
        return self.distance(reached, goal)

    def progress(self, start: Reading, reached: Reading, goal: Reading) -> float:
        """The share of the way to another `goal` that was covered. Above 1, the edit went past it."""
        along = sum(
            (end - first) * (now - first) for first, now, end in zip(start, reached, goal, strict=True)
        )
        return along / math.dist(start, goal) ** 2

    def precision(self, start: Reading, goal: Reading) -> float:
        """How near its goal an edit should land. A whole tolerance would be much of a small change."""
        change = self.distance(start, goal)
        return (
            self.tolerance
            if change <= self.tolerance
            else min(max(change / 10, self.tolerance / 2), self.tolerance)
        )

    def aim(self, goal: Reading) -> Reading:
        """The reading to steer for."""
        return goal

    def agreement(self, readings: Sequence[Reading], labels: Sequence[Reading]) -> dict[str, float]:
        """How well a function read labelled pictures."""
        return {"mean_error": fmean(map(self.distance, readings, labels))}

    def unmet_range(self, readings: Sequence[Reading]) -> str | None:
        """What an attribute function should have given for some usual pictures, if these readings cannot be right."""
        return None

    def rise(self, start: Reading, goal: Reading) -> float:
        """A change as a share of the whole scale. Without a scale it is 0."""
        return 0.0

    def carried(self, goal: Reading, source: Reading, target: Reading) -> Reading:
        """The goal that is to a picture that reads `target` what `goal` is to one that reads `source`."""
        return [end + there - here for end, here, there in zip(goal, source, target, strict=True)]

    def mirrored(self, reading: Reading) -> Reading:
        """The reading of the picture's mirror image."""
        return reading

    def _number(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise self._invalid(value)
        return number

    def _invalid(self, value: object) -> StyleFlowError:
        return StyleFlowError(f"{self.name} cannot be {value!r}. Use {self.valid_values}.")


class Continuous(Attribute):
    kind = "continuous"

    low: float
    high: float
    unit: str = ""
    saturates: bool = False
    """Readings pile up at the two ends, like a probability."""
    end_tolerance: float | None = Field(None, gt=0)
    """For an edit to an end of a saturating scale, if a trace still shows within `tolerance` of it."""
    mirror_negates: bool = False
    limits: tuple[float, float] | None = None
    """What a real subject can have, if that differs from what may be asked for. Labels beyond are refused."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        return self

    @property
    def layout(self) -> str:
        return f"saturating from {self.low:g} to {self.high:g}" if self.saturates else self.kind

    @property
    def code(self) -> Code:
        return Code("logit", (self.low, self.high)) if self.saturates else Code("plain")

    @property
    def is_one_way(self) -> bool:
        return not self.mirror_negates

    @property
    def drift_limit(self) -> float:
        return 8 * self.tolerance

    @property
    def end_names(self) -> tuple[tuple[str, str], ...]:
        """Pairs of words for `low` and `high`. A scale from 0 to 1 says how much of something there is."""
        return _SWITCHES if (self.low, self.high) == (0, 1) else ()

    @property
    def valid_values(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}" + (f" ({self.unit})" if self.unit else "")

    def target(self, value: Value, current: Reading) -> Reading:
        word = str(value).strip().lower()
        for names in self.end_names:
            if word in names:
                return [float((self.low, self.high)[names.index(word)])]
        number = self._number(value)
        if not self.low <= number <= self.high:
            raise self._invalid(value)
        return [number]

    def large_changes(self, deviation: float, size: float = 0) -> list[tuple[Value, bool]]:
        if self.saturates:
            return [(self.high, False), (self.low, False)]
        step = min(float(f"{(1.5 + size) * deviation:.2g}"), self.high - self.low)
        return [(step, True), (-step, True)]

    def label(self, text: str) -> Reading:
        """Without `limits`, a saturating scale ends where it ends, and another may run half its span further."""
        margin = 0 if self.saturates else (self.high - self.low) / 2
        floor = 0 if self.low >= 0 else -math.inf  # a size is never negative
        low, high = self.limits or (max(self.low - margin, floor), self.high + margin)
        return self.model_copy(update={"low": low, "high": high}).target(text, [0.0])

    def askable(self, value: Value) -> Value:
        return self.shifted(0, [self._number(value)])[0]

    def knots(self, stops: Sequence[Value]) -> Sequence[Value]:
        numbers = [self.target(stop, [0.0])[0] for stop in stops]
        return _subdivided(numbers, max(SWEEP_SEGMENTS // (len(stops) - 1), 1))

    def precision(self, start: Reading, goal: Reading) -> float:
        if goal[0] in (self.low, self.high) and self.distance(start, goal) > self.tolerance:
            return self.end_tolerance or self.tolerance
        return super().precision(start, goal)

    def aim(self, goal: Reading) -> Reading:
        """The very end of a saturating scale is a long way off, and looks no different."""
        short = self.saturates * (self.end_tolerance or self.tolerance) / 2
        return [min(max(goal[0], self.low + short), self.high - short)] if short else goal

    def unmet_range(self, readings: Sequence[Reading]) -> str | None:
        middle = median(reading[0] for reading in readings)  # a few can lie outside what edits may ask for
        return (
            None if self.low - self.tolerance <= middle <= self.high + self.tolerance else self.valid_values
        )

    def shifted(self, amount: Value, current: Reading) -> Reading:
        step = self._number(amount)
        if abs(step) > self.high - self.low:
            raise StyleFlowError(f"{self.name} cannot move by {step:g}: it is {self.valid_values}.")
        return [min(max(current[0] + step, self.low), self.high)]

    def rise(self, start: Reading, goal: Reading) -> float:
        return (goal[0] - start[0]) / (self.high - self.low)

    def carried(self, goal: Reading, source: Reading, target: Reading) -> Reading:
        """The same share of the way to the scale's end, so that a large change does not run off it."""
        step = goal[0] - source[0]
        end = self.high if step > 0 else self.low
        share = abs(step) / max(abs(end - source[0]), abs(step)) if step else 0
        return [min(max(target[0] + share * (end - target[0]), self.low), self.high)]

    def mirrored(self, reading: Reading) -> Reading:
        return [-reading[0]] if self.mirror_negates else reading


class Binary(Continuous):
    """Read as the probability of the second label."""

    kind = "binary"

    labels: tuple[str, str] = ("no", "yes")
    low: float = 0
    high: float = 1
    saturates: bool = True
    tolerance: float = 0.05

    @property
    def valid_values(self) -> str:
        return f"0 or {self.labels[0]}, 1 or {self.labels[1]}, or a number between"

    @property
    def layout(self) -> str:
        return f"binary ({', '.join(self.labels)})"

    @property
    def end_names(self) -> tuple[tuple[str, str], ...]:
        return self.labels, *_SWITCHES

    @property
    def words(self) -> Sequence[str]:
        return self.labels

    def aim(self, goal: Reading) -> Reading:
        return goal

    def agreement(self, readings: Sequence[Reading], labels: Sequence[Reading]) -> dict[str, float]:
        return {
            "accuracy": fmean((a[0] > 0.5) == (b[0] > 0.5) for a, b in zip(readings, labels, strict=True))
        }

    def unmet_range(self, readings: Sequence[Reading]) -> str | None:
        return None if all(0 <= reading[0] <= 1 for reading in readings) else "a probability"


class Categorical(Attribute):
    kind = "categorical"

    choices: tuple[str, ...] = Field(min_length=2)
    synonyms: Mapping[str, str] = {}
    """Other words for some choices, in lower case: `{"gray": "grey"}`."""
    swatches: Mapping[str, str] = {}
    """If the choices are colours, each one's, as `#rrggbb`. Then any other CSS colour may be asked for too.

    The regions that the effect `paints` take it.
    """
    tolerance: float = 0.15

    @model_validator(mode="after")
    def _swatches_fit(self) -> Self:
        if bool(self.swatches) != bool(self.effect and self.effect.paints):
            raise ValueError("swatches and an effect that paints need each other")
        if self.swatches and {*self.swatches} != {*self.choices}:
            raise ValueError("every choice needs one swatch")
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", swatch) for swatch in self.swatches.values()):
            raise ValueError("write swatches as #rrggbb")
        return self

    @model_validator(mode="after")
    def _synonyms_resolve(self) -> Self:
        if not set(self.synonyms.values()) <= set(self.choices):
            raise ValueError("every synonym must stand for one of the choices")
        return self

    @property
    def layout(self) -> str:
        return f"categorical ({', '.join(self.choices)})"

    @property
    def width(self) -> int:
        return len(self.choices)

    @property
    def code(self) -> Code:
        return Code("log_probabilities")

    @property
    def words(self) -> Sequence[str]:
        return self.choices

    @property
    def valid_values(self) -> str:
        exact = ", or a colour as #8a2be2 or by its CSS name" if self.swatches else ""
        return "one of " + ", ".join(self.choices) + exact

    def large_changes(self, deviation: float, size: float = 0) -> list[tuple[Value, bool]]:
        return [(choice, False) for choice in self.choices]

    def precision(self, start: Reading, goal: Reading) -> float:
        return self.tolerance

    def agreement(self, readings: Sequence[Reading], labels: Sequence[Reading]) -> dict[str, float]:
        return {
            "accuracy": fmean(self.value(a) == self.value(b) for a, b in zip(readings, labels, strict=True))
        }

    def unmet_range(self, readings: Sequence[Reading]) -> str | None:
        sound = all(min(reading) >= 0 and abs(sum(reading) - 1) < 0.01 for reading in readings)
        return None if sound else "a probability for each choice, summing to 1"

    def target(self, value: Value, current: Reading) -> Reading:
        """For an exact colour, the nearest choice."""
        if colour := self.colour(value):
            value = min(self.choices, key=lambda choice: colour.distance(self.colour(choice) or colour))
        elif self.swatches:
            raise self._invalid(value)
        return self.label(str(value))

    def label(self, text: str) -> Reading:
        if (named := self._choice(text)) is None:
            raise unknown(self.name, text, self.choices)
        return [float(choice == named) for choice in self.choices]

    def colour(self, value: Value) -> Colour | None:
        return (
            Colour.parse(self.swatches.get(self._choice(value) or "", str(value))) if self.swatches else None
        )

    def is_exact(self, value: Value) -> bool:
        return self._choice(value) is None and self.colour(value) is not None

    def _choice(self, value: Value) -> str | None:
        word = str(value).strip().lower()
        word = self.synonyms.get(word, word).lower()
        return next((choice for choice in self.choices if choice.lower() == word), None)

    def value(self, reading: Reading) -> Value:
        return self.choices[max(range(self.width), key=reading.__getitem__)]

    def distance(self, first: Reading, second: Reading) -> float:
        return sum(abs(a - b) for a, b in zip(first, second, strict=True)) / 2

    def progress(self, start: Reading, reached: Reading, goal: Reading) -> float:
        return 1 - self.distance(reached, goal) / self.distance(start, goal)

    def carried(self, goal: Reading, source: Reading, target: Reading) -> Reading:
        return goal


class Angle(Attribute):
    """Degrees, wrapping round at 360."""

    kind = "angle"

    tolerance: float = 3
    mirror_axis: float = 0
    """The angle that a mirror leaves as it is."""
    harmonics: int = Field(1, ge=1)
    """How many multiples of the angle a flow is told. A solid that turns needs several: its w traces no ellipse."""

    @property
    def valid_values(self) -> str:
        return "an angle in degrees"

    @property
    def code(self) -> Code:
        return Code("circle", (self.harmonics,))

    def large_changes(self, deviation: float, size: float = 0) -> list[tuple[Value, bool]]:
        return [(sign * (40 + 135 * size), True) for sign in (1, -1)]

    def label(self, text: str) -> Reading:
        if abs(self._number(text)) > 360:
            raise StyleFlowError(f"{self.name} cannot be {text!r}. Use degrees from -360 to 360.")
        return super().label(text)

    def knots(self, stops: Sequence[Value]) -> Sequence[Value]:
        """Not wrapped, so that 0..360 is a full turn."""
        degrees = list(map(self._number, stops))
        turn = max(abs(b - a) for a, b in pairwise(degrees))
        return _subdivided(degrees, min(max(round(turn / WIDEST_TURN), 1), 24))

    def agreement(self, readings: Sequence[Reading], labels: Sequence[Reading]) -> dict[str, float]:
        return {"median_error": median(map(self.distance, readings, labels))}

    def unmet_range(self, readings: Sequence[Reading]) -> str | None:
        return "in degrees" if all(abs(reading[0]) <= math.tau for reading in readings) else None

    def target(self, value: Value, current: Reading) -> Reading:
        return [self._number(value) % 360]

    def shifted(self, amount: Value, current: Reading) -> Reading:
        return [(current[0] + self._number(amount)) % 360]

    def distance(self, first: Reading, second: Reading) -> float:
        return abs(_turn(first, second))

    def progress(self, start: Reading, reached: Reading, goal: Reading) -> float:
        asked = _turn(start, goal)
        # Each reading is placed from the nearer end, since a half turn can go either way round.
        if self.distance(reached, goal) < self.distance(start, reached):
            return 1 - _turn(reached, goal) / asked
        return _turn(start, reached) / asked

    def rise(self, start: Reading, goal: Reading) -> float:
        return _turn(start, goal) / 360

    def mirrored(self, reading: Reading) -> Reading:
        return [(2 * self.mirror_axis - reading[0]) % 360]


def _turn(start: Reading, end: Reading) -> float:
    return (end[0] - start[0] + 180) % 360 - 180


def _subdivided(stops: Sequence[float], parts: int) -> list[float]:
    return [a + (b - a) * part / parts for a, b in pairwise(stops) for part in range(parts)] + [stops[-1]]


class Vector(Attribute):
    """Several numbers that change together. `preset:0.5` goes half of the way to a preset."""

    kind = "vector"

    size: int = Field(ge=2)
    presets: Mapping[str, tuple[float | None, ...]] = Field(min_length=1)
    """An entry that is None keeps its present value."""
    thumbnail: Callable[[Reading], Any] | None = None
    """Draws a reading, and so any preset, as a small PIL image."""
    mirror_negates: tuple[int, ...] = ()
    """The entries whose sign a mirror changes."""

    @model_validator(mode="after")
    def _presets_fit(self) -> Self:
        if any(len(preset) != self.size for preset in self.presets.values()):
            raise ValueError(f"every preset needs {self.size} numbers")
        return self

    @property
    def width(self) -> int:
        return self.size

    @property
    def layout(self) -> str:
        return f"a vector of {self.size}"

    @property
    def words(self) -> Sequence[str]:
        return list(self.presets)

    @property
    def drift_limit(self) -> float:
        return 8 * self.tolerance

    @property
    def valid_values(self) -> str:
        return (
            f"one of {', '.join(self.presets)}, with a strength from 0 to 1 if wanted "
            f"({next(iter(self.presets))}:0.5), or {self.size} numbers with commas between"
        )

    def target(self, value: Value, current: Reading) -> Reading:
        if isinstance(value, str) and "," not in value:
            name, _, amount = value.strip().lower().partition(":")
            strength = self._number(amount or 1)
            if name not in self.presets or not 0 <= strength <= 1:
                raise self._invalid(value)
            pairs = zip(current, self.presets[name], strict=True)
            return [now if end is None else now + strength * (end - now) for now, end in pairs]
        entries = value.split(",") if isinstance(value, str) else value
        if isinstance(entries, float | int) or len(entries) != self.size:
            raise self._invalid(value)
        return [self._number(entry) for entry in entries]

    def value(self, reading: Reading) -> Value:
        return tuple(reading)

    def large_changes(self, deviation: float, size: float = 0) -> list[tuple[Value, bool]]:
        return [(preset, False) for preset in self.presets]

    def thumbnails(self, reading: Reading) -> dict[str | None, Any]:
        readings: dict[str | None, Reading] = {name: self.target(name, reading) for name in self.presets}
        readings[None] = reading
        return {name: self.thumbnail(each) for name, each in readings.items()} if self.thumbnail else {}

    def agreement(self, readings: Sequence[Reading], labels: Sequence[Reading]) -> dict[str, float]:
        pairs = zip(zip(*readings, strict=True), zip(*labels, strict=True), strict=True)
        each = [correlation(a, b) if len(set(a)) > 1 < len(set(b)) else math.nan for a, b in pairs]
        return {"mean_correlation": fmean(each), "lowest_correlation": min(each)}

    def miss(self, start: Reading, reached: Reading, goal: Reading) -> float:
        """Along the way asked. Few vectors can be met in every entry, and chasing the rest spoils the picture."""
        along = sum((end - first) * (end - now) for first, now, end in zip(start, reached, goal, strict=True))
        return abs(along) / length if (length := math.dist(start, goal)) else math.dist(reached, goal)

    def mirrored(self, reading: Reading) -> Reading:
        return [-entry if i in self.mirror_negates else entry for i, entry in enumerate(reading)]
