"""Edit real photos as a user would, and score what comes out. It resumes when run again."""

import csv
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean

import torch
from PIL import Image
from tqdm import tqdm

from styleflow_core.compositing.scene import MARGIN
from styleflow_core.domain.effects import Effect
from styleflow_core.domain.protocols import IdentityMetric, Subject
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import EditOptions
from styleflow_core.editing.methods import DEFAULT
from styleflow_core.editing.tasks import Request, Task, declared_tasks
from styleflow_core.errors import StyleFlowError
from styleflow_core.evaluation.judges import Judge
from styleflow_core.evaluation.oddness import Oddness
from styleflow_core.evaluation.photo_judge import PhotoJudge, surroundings
from styleflow_core.evaluation.photo_report import (
    Outcome,
    PhotoRecord,
    PhotoReport,
    scores_by_edit,
    scores_by_group,
)
from styleflow_core.models.attribute_functions import JoinedAttributeFunction
from styleflow_core.models.loading import File
from styleflow_core.models.origins import from_photo
from styleflow_core.models.parts import Parts
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.opening import open_photo
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.saving import save_picture
from styleflow_core.photos.sheets import save_sheet
from styleflow_core.storage.fingerprints import fingerprint
from styleflow_core.storage.outputs import check_output
from styleflow_core.training import workers

IN_A_ROW = "in a row"
LEAST = 4  # tolerances: a judge's reading of a photo is too noisy to measure a smaller change
SHEET_COLUMNS, SHEET_ROWS, SHEET_SIDE = 3, 4, 400


def evaluate_on_photos(
    parts: Parts,
    photos: Sequence[File],
    folder: File,
    *,
    judge: File | Sequence[File] | None = None,
    groups: File | None = None,
    overwrite: bool = False,
) -> PhotoReport:
    """Write `photos.json`, each result and contact sheets in `folder`. docs/evaluation.md has the rest."""
    files, folder = {Path(photo).stem: Path(photo) for photo in photos}, Path(folder)
    if len(files) < max(len(photos), 2):
        raise StyleFlowError("Give two photos or more, each with a name of its own.")
    check_output(folder / "photos.json", PhotoReport.is_in, overwrite=overwrite)
    members = _read_groups(Path(groups)) if groups else {}
    judging = Judge.of(parts, judge)
    used = [
        *(source.path for source in parts.manifest.sources if isinstance(source, LocalFile)),
        *judging.files,
    ]
    subjects, skipped = {}, {}
    for name, file in tqdm(files.items(), "framing", delay=2):
        try:
            subjects[name] = parts.frames.subjects(open_photo(file))[0]
        except StyleFlowError as error:
            skipped[name] = str(error)
    if len(subjects) < 2:
        raise StyleFlowError(f"Fewer than two of these photos show a {parts.domain.subject}.")
    trial = _Trial(
        parts,
        judging.function or parts.attribute_function,
        files,
        subjects,
        folder,
        fingerprint(used, {"photos": sorted(subjects)}),
    )
    for name in tqdm(workers.share(list(subjects)), "photos", position=workers.rank()):
        trial.record(name)
    workers.wait_for_all()
    records = [trial.record(name) for name in subjects]
    threshold = trial.identity.threshold if trial.identity else None
    report = PhotoReport(
        domain=parts.domain.name,
        model=parts.name,
        judge=judging.name,
        skipped=skipped,
        edits=scores_by_edit(records, threshold),
        groups=scores_by_group(records, members, threshold),
    )
    for title in workers.share(list(report.edits)):
        trial.write_sheets(title, [record for record in records if title in record.outcomes])
    report.write(folder / "photos.json")
    return report


@dataclass(frozen=True, eq=False)
class _Trial:
    parts: Parts
    judge: JoinedAttributeFunction
    files: dict[str, Path]
    subjects: dict[str, Subject]
    folder: Path
    job: str

    @cached_property
    def identity(self) -> IdentityMetric | None:
        return self.parts.domain.identity() if self.parts.domain.identity else None

    def record(self, name: str) -> PhotoRecord:
        path, job = (
            self.folder / "records" / f"{name}.json",
            fingerprint([self.files[name]], {"job": self.job}),
        )
        if not (path.exists() and PhotoRecord.read(path).job == job):
            PhotoRecord(job=job, name=name, outcomes=dict(self._outcomes(name))).write(path)
        return PhotoRecord.read(path)

    def write_sheets(self, title: str, records: Sequence[PhotoRecord]) -> None:
        def pair(record: PhotoRecord) -> list[tuple[Image.Image, str]]:
            name, outcome = record.name, record.outcomes[title]
            told = f"{' '.join(outcome.changes)}: {outcome.delivered:.0%}, oddness {outcome.oddness:.2f}"
            return [
                (self._tile(self.files[name], name), name),
                (self._tile(self._result(name, title), name), told),
            ]

        rows = [records[at : at + SHEET_COLUMNS] for at in range(0, len(records), SHEET_COLUMNS)]
        for page, at in enumerate(range(0, len(rows), SHEET_ROWS), 1):
            tiles = [[tile for record in row for tile in pair(record)] for row in rows[at : at + SHEET_ROWS]]
            save_sheet(tiles, self.folder / "sheets" / f"{title}-{page}.jpg", SHEET_SIDE)

    @torch.no_grad()
    def _outcomes(self, name: str) -> Iterator[tuple[str, Outcome]]:
        parts, subject, photo = self.parts, self.subjects[name], open_photo(self.files[name])
        start = from_photo(parts, photo, subject)
        judge = PhotoJudge(
            name,
            photo,
            subject,
            partial(parts.frames.cut, size=parts.preview.size),
            lambda framed: self.judge.one(framed.to(parts.device)),
            self.identity,
            self._oddness,
        )
        canvas = Canvas.around(subject, photo, max(parts.preview.size), MARGIN)
        regions = parts.compositing.photo_regions(canvas.cut(photo), canvas, start.ws)
        for title, changes in self._changes(name, judge).items():
            edited = start.edit(changes, EditOptions(), DEFAULT)
            save_picture(image := edited.image(), self._result(name, title), edited.record)
            result = open_photo(image)
            effect = Effect.joined(parts.compositing.effects([change.name for change in changes]))
            found = self._found_again(result, subject) if effect.drags else subject
            after, roles = judge.reading(result, found), self.parts.domain.regions
            untouched = [
                mask for key, mask in regions.items() if roles[key] != "subject" and key not in effect.regions
            ]
            yield (
                title,
                Outcome(
                    changes=tuple(map(str, changes)),
                    delivered=fmean(
                        Request.of(parts.editor, change, judge.before).delivered(after) for change in changes
                    ),
                    reported=fmean(edit.delivered for edit in edited.edits),
                    oddness=judge.oddness(result),
                    distance=judge.distance(result, found),
                    outside=judge.outside(result, canvas, untouched),
                ),
            )

    def _changes(self, name: str, judge: PhotoJudge) -> dict[str, list[Change]]:
        """One for each task that is a large change for this photo, and three of those in a row."""
        editor, turn = self.parts.editor, list(self.subjects).index(name)
        own = self.parts.attribute_function.one(judge.framed.to(self.parts.device))
        chosen = {
            title: task.choose(editor, turn, own, judge.before, least=LEAST)
            for title, task in self._tasks.items()
        }
        changes = {title: [change] for title, change in chosen.items() if change}
        distinct = list({change.name: change for (change,) in changes.values()}.values())
        return changes | ({IN_A_ROW: random.Random(turn).sample(distinct, 3)} if len(distinct) >= 3 else {})

    def _found_again(self, photo: Photo, subject: Subject) -> Subject:
        """After an edit that moves the subject. If the framer loses it, the old frame must do."""
        try:
            found = self.parts.frames.subjects(photo)
        except StyleFlowError:
            return subject
        return min(found, key=lambda other: abs(other.corners - subject.corners).sum())

    def _result(self, name: str, title: str) -> Path:
        return self.folder / "pictures" / f"{name} {title}.jpg"

    def _tile(self, file: Path, name: str) -> Image.Image:
        photo = open_photo(file)
        return photo.srgb().crop(Canvas.around(self.subjects[name], photo, SHEET_SIDE, 0.3).box)

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        domain = self.parts.domain
        if not (edits := domain.photo_edits or domain.evaluation_edits):
            raise StyleFlowError(f"{domain.name} declares no `photo_edits`, so there is nothing to score.")
        return declared_tasks(self.parts.editor, edits)

    @cached_property
    def _oddness(self) -> Oddness:
        return Oddness(
            {name: surroundings(open_photo(self.files[name]), at) for name, at in self.subjects.items()}
        )


def _read_groups(path: Path) -> dict[str, list[str]]:
    """The first column names a photo. Each further one that holds words is a way to group them."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        header, *rows = [*filter(None, csv.reader(file))] or [[]]
    return {
        Path(row[0]).stem: [
            f"{key}: {cell}"
            for key, cell in zip(header[1:], row[1:], strict=False)
            if cell and not cell[0].isdigit()
        ]
        for row in rows
    }
