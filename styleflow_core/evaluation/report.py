"""`report.json`: what an evaluation found."""

from typing import Literal

from styleflow_core.domain.documents import Document
from styleflow_core.domain.frozen import Frozen
from styleflow_core.evaluation.intervals import Estimate


class Setting(Frozen):
    """How it was measured."""

    domain: str
    model: str
    seeds: tuple[int, int]
    """The first and the last."""
    pictures: str
    judge: str | None = None
    """None if the network that steered the edits also judged them."""
    identity: str
    identity_threshold: float | None = None
    fid_features: str
    samples: int
    """In the data set that was at hand for fitting."""
    edits: dict[str, tuple[str, ...]]


class Scores(Frozen):
    """One method on one edit. docs/evaluation.md defines each."""

    count: int
    matched: Estimate
    delivered: Estimate | None = None
    distance: Estimate | None = None
    cosine: Estimate | None = None
    same: Estimate | None = None
    drift: Estimate | None = None
    drifts: dict[str, float]
    fid: Estimate
    error: Estimate | None = None
    own_error: Estimate | None = None
    inconsistency: Estimate | None = None


class Verdict(Frozen):
    """The default against one baseline, on one measure of one edit."""

    edit: str
    measure: Literal["distance", "drift", "error", "inconsistency"]
    rival: str
    count: int
    ours: float
    theirs: float
    difference: Estimate
    """Ours less theirs, picture by picture."""
    outcome: Literal["win", "tie", "loss"]
    """A tie if the difference's interval holds zero."""


class Geometry(Frozen):
    """How a flow's edits depend on the starting latent. For a linear method the angles and the bend are zero."""

    length: Estimate | None = None
    angle: Estimate | None = None
    widest_angle: float
    bend: Estimate | None = None


class Report(Document):
    title = "evaluation report"

    setting: Setting
    methods: dict[str, dict[str, Scores]]
    """By method, then by edit, like the two fields after `verdicts`."""
    verdicts: tuple[Verdict, ...]
    ablations: dict[str, dict[str, Scores]]
    geometry: dict[str, dict[str, Geometry]]
