"""One set of changes, applied to photo after photo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from styleflow_core.api.model import Model
from styleflow_core.api.picture import Picture
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.changes import Change, Edit
from styleflow_core.editing.methods import DEFAULT
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.metadata import is_our_picture, our_record
from styleflow_core.photos.opening import open_photo
from styleflow_core.photos.saving import save_picture
from styleflow_core.storage.fingerprints import fingerprint
from styleflow_core.storage.outputs import check_output


@dataclass(frozen=True, eq=False)
class EditJob:
    model: Model
    changes: Sequence[Change]
    mode: Literal["accurate", "fast"] = "accurate"
    rows: Sequence[int] | None = None
    mask: Path | None = None
    subject: int | Literal["all"] = 0
    aligned: bool = False
    quality: str = "balanced"
    method: str = DEFAULT

    def apply(self, picture: Picture) -> Picture:
        shown = picture.masked(self.mask) if self.mask else picture
        return shown.edit(*self.changes, mode=self.mode, rows=self.rows, method=self.method)

    def outcomes(self, edited: Sequence[Picture]) -> list[Edit]:
        return [edit for picture in edited for edit in picture.edits[-len(self.changes) :]]

    def done(self, photo: Path, output: Path) -> list[Edit] | None:
        """What came of the changes, if `output` is whole and came from this very input, settings and model."""
        record = our_record(output) or {}
        if "outcomes" not in record or not photo.is_file() or record["job"] != self._fingerprint(photo):
            return None
        try:
            open_photo(output)
        except StyleFlowError:
            return None
        return [Edit.model_validate(outcome) for outcome in record["outcomes"]]

    def run(
        self, path: Path, output: Path, progress: Callable[[float], None], *, overwrite: bool = False
    ) -> tuple[list[Picture], int]:
        """Write `output`. Gives each edited subject, and how many subjects the photo has."""
        check_output(output, is_our_picture, [path, self.mask], overwrite=overwrite)  # before the slow part
        photo = open_photo(path)
        found = self.model.subjects(photo, aligned=self.aligned)
        edited = []
        for subject in (
            found if self.subject == "all" else [self.model.parts.frames.choose(found, self.subject)]
        ):
            edited.append(
                self.apply(
                    self.model.from_photo(photo, subject=subject, quality=self.quality, progress=progress)
                )
            )
            image = edited[-1].image()
            photo = open_photo(image) if self.subject == "all" else photo
        outcomes = [edit.model_dump() for edit in self.outcomes(edited)]
        record = edited[-1].record() | {"job": self._fingerprint(path), "outcomes": outcomes}
        save_picture(image, output, record, overwrite=overwrite)
        return edited, len(found)

    def _fingerprint(self, photo: Path) -> str:
        return fingerprint([photo], {"job": self._settings})

    @cached_property
    def _settings(self) -> str:
        manifest = self.model.parts.manifest
        files = [source.path for source in manifest.sources if isinstance(source, LocalFile)]
        settings = {name: value for name, value in vars(self).items() if name != "model"}
        settings |= {"manifest": manifest.model_dump(), "release": version("styleflow-core")}
        return fingerprint([*files, *filter(None, [self.mask])], settings)
