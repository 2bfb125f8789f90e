"""Several edits are shown one on top of another, so that one's side effects never show through another's regions.

Overlays, growths and renewals follow the smaller edits, since their drawings have those already. Edits that move
the whole subject come last: they only warp the picture, and so carry along what the others drew.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from styleflow_core.compositing.materials import Composite
from styleflow_core.domain.effects import Effect
from styleflow_core.networks.maps import displaced


class Rise(NamedTuple):
    """An attribute that was changed."""

    name: str
    share: float
    """Its `Attribute.rise`."""
    step: Tensor | None = None
    """What its edits added to the code, if that is known. In float64, so that steps add up to the code exactly."""


Rises = tuple[Rise, ...]


def in_stages(rises: Rises, effects: Sequence[Effect]) -> list[Rises]:
    """One stage for all, if the steps are not known or the subject is turned or swapped as one solid thing."""
    if any(rise.step is None for rise in rises) or any(effect.turns or effect.swaps for effect in effects):
        return [rises]
    pairs = sorted(
        zip(rises, effects, strict=True),
        key=lambda pair: len({*pair[1].renews, *pair[1].grows} ^ {*pair[1].overlays}),
    )
    last = tuple(rise for rise, effect in pairs if effect.drags)
    first = [(rise,) for rise, effect in pairs if not effect.drags]
    return [*first, last] if last else [*first]


def on_top_of(earlier: Composite, later: Composite) -> Composite:
    """`later` was made from the picture of `earlier`. The result tells how it came from the photo."""
    shift, detail = earlier.shift, earlier.detail
    if later.shift is not None:
        shift = later.shift if shift is None else later.shift + displaced(shift, later.shift)
        detail = None if detail is None else displaced(detail, later.shift)
    if later.detail is not None:
        detail = later.detail if detail is None else later.detail * detail
    return replace(later, shift=shift, detail=detail)
