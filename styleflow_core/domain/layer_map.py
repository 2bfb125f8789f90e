"""For one generator, the rows of W+ that each attribute's edit may change."""

import re

from pydantic import Field, NonNegativeInt

from styleflow_core.domain.documents import Document
from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError


class Subset(Frozen):
    rows: tuple[NonNegativeInt, ...] = Field(min_length=1)
    gain: float = Field(default=1, gt=0, allow_inf_nan=False)
    """Some rows deliver only part of a change, so the flow is first asked for this many times as much."""


class LayerMap(Document):
    title = "layer map"

    subsets: dict[str, Subset]
    """An attribute that is not named here changes every row."""
    falling: dict[str, Subset] = {}
    """Where lowering an attribute takes other rows than raising it."""
    signature: Signature | None = None


def parse_rows(text: str) -> tuple[int, ...]:
    """`0-3,7` is rows 0, 1, 2, 3 and 7."""
    spans = [re.fullmatch(r"\s*(\d{1,3})\s*(?:-\s*(\d{1,3})\s*)?", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges):
        raise StyleFlowError(f"Cannot read {text!r} as rows. Write them like 0-3,7.")
    return tuple(sorted({row for rows in ranges for row in rows}))
