"""What was measured on one seed. Each is a file of its own, so that an evaluation can resume."""

from styleflow_core.domain.documents import Document
from styleflow_core.domain.frozen import Frozen

SEQUENCE = "in a row"


class Outcome(Frozen):
    """One method's edit of one picture."""

    delivered: float
    distance: float
    cosine: float
    drifts: dict[str, float]
    matched: bool
    """Whether it delivered what the default did. The fields above are at its nearest attempt."""
    error: float | None = None
    own_error: float | None = None
    """As the steering network reads it. Errors and `inconsistency` are at the method's own strength."""
    inconsistency: float | None = None
    features: tuple[float, ...]
    picture: str | None = None
    """A JPEG file in base 64."""


class Route(Frozen):
    """A flow's way from a code to its edit."""

    step: tuple[float, ...]
    bend: float
    """Its mean distance from the straight line, as a share of the step's length."""


class Record(Document):
    title = "evaluation record"

    job: str
    seed: int
    changes: dict[str, str]
    features: tuple[float, ...]
    picture: str | None = None
    outcomes: dict[str, dict[str, Outcome]] = {}
    """By method, then by edit."""
    routes: dict[str, dict[str, Route]] = {}
