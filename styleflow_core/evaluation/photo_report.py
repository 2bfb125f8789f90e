"""`photos.json`: what edits did to real photos, overall and by group."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Self

from styleflow_core.domain.documents import Document
from styleflow_core.domain.frozen import Frozen

ODD = 0.16
UNCHANGED = 0.002  # the share of the pixels outside an edit's regions that may differ


class Outcome(Frozen):
    """One edit of one photo. docs/evaluation.md defines each measure."""

    changes: tuple[str, ...]
    delivered: float
    reported: float
    oddness: float
    distance: float | None = None
    outside: float


class PhotoRecord(Document):
    title = "record of a photo's edits"

    job: str
    name: str
    outcomes: dict[str, Outcome]


class PhotoScores(Frozen):
    count: int
    delivered: float
    reported: float
    oddness: float
    distance: float | None = None
    """These four are medians, and the rest shares of the photos."""
    not_odd: float
    same: float | None = None
    rest_unchanged: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], threshold: float | None) -> Self:
        distances = [each.distance for each in outcomes if each.distance is not None]
        return cls(
            count=len(outcomes),
            delivered=median(each.delivered for each in outcomes),
            reported=median(each.reported for each in outcomes),
            oddness=median(each.oddness for each in outcomes),
            distance=median(distances) if distances else None,
            not_odd=fmean(each.oddness <= ODD for each in outcomes),
            same=fmean(distance < threshold for distance in distances) if threshold else None,
            rest_unchanged=fmean(each.outside <= UNCHANGED for each in outcomes),
        )

    def __str__(self) -> str:
        same = "" if self.same is None else f", {self.same:.0%} the same subject"
        return (
            f"{self.count} edits, {self.delivered:.0%} delivered, {self.not_odd:.0%} not odd{same}, "
            f"{self.rest_unchanged:.0%} leave the rest unchanged"
        )


class PhotoReport(Document):
    title = "report on photos"

    domain: str
    model: str
    judge: str | None = None
    """None if the network that steered the edits also judged them."""
    skipped: dict[str, str]
    """Photos that could not be edited, each with the reason."""
    edits: dict[str, PhotoScores]
    groups: dict[str, PhotoScores]
    """Over all edits of a group's photos."""


def scores_by_edit(records: Sequence[PhotoRecord], threshold: float | None) -> dict[str, PhotoScores]:
    outcomes: dict[str, list[Outcome]] = {}
    for record in records:
        for title, outcome in record.outcomes.items():
            outcomes.setdefault(title, []).append(outcome)
    return {title: PhotoScores.of(each, threshold) for title, each in outcomes.items()}


def scores_by_group(
    records: Sequence[PhotoRecord], groups: Mapping[str, Sequence[str]], threshold: float | None
) -> dict[str, PhotoScores]:
    """`groups` names those of each photo."""
    outcomes: dict[str, list[Outcome]] = {}
    for record in records:
        for group in ("all", *groups.get(record.name, ())):
            outcomes.setdefault(group, []).extend(record.outcomes.values())
    return {group: PhotoScores.of(each, threshold) for group, each in sorted(outcomes.items()) if each}
