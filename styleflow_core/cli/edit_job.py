"""One set of changes, applied to photo after photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from styleflow_core.api.model import Model
from styleflow_core.api.picture import Picture
from styleflow_core.cli.reports import Outcome
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.changes import Change
from styleflow_core.editing.methods import DEFAULT
from styleflow_core.editing.subject_changes import for_subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.metadata import is_our_picture, our_record
from styleflow_core.photos.opening import open_photo
from styleflow_core.photos.saving import save_picture
from styleflow_core.projection.projectors import Progress
from styleflow_core.storage.fingerprints import fingerprint
from styleflow_core.storage.outputs import check_output

Step = tuple[int | None, Change]
"""A change with its subject, which is None throughout if the command names none."""


@dataclass(frozen=True, eq=False)
class EditJob:
    model: Model
    changes: Sequence[Change]
    mode: Literal["accurate", "fast"] = "accurate"
    rows: Sequence[int] | None = None
    mask: Path | None = None
    subject: int | Literal["all"] | None = None
    aligned: bool = False
    quality: str = "balanced"
    method: str = DEFAULT

    @property
    def names_subjects(self) -> bool:
        return self.subject is not None or any(for_subject(change)[0] is not None for change in self.changes)

    def apply(self, picture: Picture) -> tuple[Picture, list[Outcome]]:
        """To a generated picture, or one from a latent file."""
        if not self.names_subjects:  # and so they need not be looked for
            return self._through(picture, self._steps(0, 1))
        edited, outcomes = self._through(picture, self._steps(picture.subject_index, len(picture.frames)))
        return edited.subject(picture.subject_index), outcomes

    def done(self, photo: Path, output: Path) -> list[Outcome] | None:
        """What came of the changes, if `output` is whole and came from this very input, settings and model."""
        record = our_record(output) or {}
        if "outcomes" not in record or not photo.is_file() or record["job"] != self._fingerprint(photo):
            return None
        try:
            open_photo(output)
        except StyleFlowError:
            return None
        return [Outcome.model_validate(outcome) for outcome in record["outcomes"]]

    def run(
        self, path: Path, output: Path, progress: Progress, *, overwrite: bool = False
    ) -> tuple[Picture, list[Outcome]]:
        """Write `output`."""
        check_output(output, is_our_picture, [path, self.mask], overwrite=overwrite)  # before the slow part
        photo = open_photo(path)
        found = self.model.subjects(photo, aligned=self.aligned)
        steps = self._steps(0, len(found))
        for index, _ in steps:
            self.model.parts.frames.choose(found, index or 0)
        start = self.model.from_photo(
            photo, subject=steps[0][0] or 0, among=found, quality=self.quality, progress=progress
        )
        edited, outcomes = self._through(start, steps, progress)
        stored = {"job": self._fingerprint(path), "outcomes": [outcome.model_dump() for outcome in outcomes]}
        save_picture(edited.photo(), output, edited.record() | stored, overwrite=overwrite)
        return edited, outcomes

    def _steps(self, own: int, count: int) -> list[Step]:
        asked = [for_subject(change) for change in self.changes]
        if not self.names_subjects:
            return asked
        usual = range(count) if self.subject == "all" else [own if self.subject is None else self.subject]
        return [(each, change) for index, change in asked for each in (usual if index is None else [index])]

    def _through(
        self, picture: Picture, steps: Sequence[Step], progress: Progress = lambda share: None
    ) -> tuple[Picture, list[Outcome]]:
        picture, outcomes = picture.masked(self.mask) if self.mask else picture, []
        for index, change in steps:
            if index is not None:
                picture = picture.subject(index, progress=progress)
            picture = picture.edit(change, mode=self.mode, rows=self.rows, method=self.method)
            outcomes.append(Outcome(**dict(picture.edits[-1]), subject=index))
        return picture, outcomes

    def _fingerprint(self, photo: Path) -> str:
        return fingerprint([photo], {"job": self._settings})

    @cached_property
    def _settings(self) -> str:
        manifest = self.model.parts.manifest
        files = [source.path for source in manifest.sources if isinstance(source, LocalFile)]
        settings = {name: value for name, value in vars(self).items() if name != "model"}
        settings |= {"manifest": manifest.model_dump(), "release": version("styleflow-core")}
        return fingerprint([*files, *filter(None, [self.mask])], settings)
