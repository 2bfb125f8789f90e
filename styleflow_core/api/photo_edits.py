"""One set of changes, applied to photo after photo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from PIL import Image

from styleflow_core.api.batches import fingerprint
from styleflow_core.api.model import Model
from styleflow_core.api.picture import Picture
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.changes import Change
from styleflow_core.evaluation.methods import DEFAULT
from styleflow_core.photos.formats import enable_heif
from styleflow_core.photos.metadata import read_record
from styleflow_core.photos.opening import open_photo
from styleflow_core.photos.saving import save_picture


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
        return picture.edit(*self.changes, mode=self.mode, rows=self.rows, method=self.method)

    def is_done(self, photo: Path, output: Path) -> bool:
        """Whether `output` came from this very input, with these settings and this model."""
        if output.suffix.lower() in (".heic", ".heif"):
            enable_heif()
        try:
            with Image.open(output) as earlier:
                return (read_record(earlier) or {}).get("job") == self._fingerprint(photo)
        except OSError:
            return False

    def run(self, path: Path, output: Path, progress: Callable[[float], None]) -> tuple[list[Picture], int]:
        """Write `output`. Gives each edited subject, and how many subjects the photo has."""
        photo = open_photo(path)
        found = self.model.subjects(photo, aligned=self.aligned)
        edited = []
        for subject in found if self.subject == "all" else [self.model.choose(found, self.subject)]:
            edited.append(
                self.apply(
                    self.model.from_photo(photo, subject=subject, quality=self.quality, progress=progress)
                )
            )
            image = edited[-1].image(self.mask)
            photo = open_photo(image) if self.subject == "all" else photo
        save_picture(image, output, edited[-1].record() | {"job": self._fingerprint(path)})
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
