"""A `.styleflow` file: a zip of a history as JSON and, if that began with an upload, its latent file."""

import zipfile
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from styleflow_core.checkpoints.archives import Archive
from styleflow_core.checkpoints.reader import explaining
from styleflow_core.domain.documents import Document
from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError
from styleflow_core.shell import command_line
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.web.guard import MOST_JSON_BYTES, MOST_UPLOAD_BYTES
from styleflow_core.web.recipes import MOST_STEPS, ChangeText, FileOrigin, Origin, Sent, Stroke
from styleflow_core.web.studio import Studio

SUFFIX = ".styleflow"
RECORD, START = "work.json", "start.npz"
MOST_BYTES = {RECORD: 2 * MOST_JSON_BYTES, START: MOST_UPLOAD_BYTES}


class Step(Sent):
    parent: int = Field(ge=0)
    changes: tuple[ChangeText, ...] = ()
    strokes: tuple[Stroke, ...] = ()


class History(Sent):
    """A tree. Picture 0 is the origin, and picture n is made by `steps[n - 1]`."""

    origin: Origin
    steps: tuple[Step, ...] = Field((), max_length=MOST_STEPS)
    current: int = Field(0, ge=0)
    subject: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if self.current > len(self.steps) or any(step.parent > i for i, step in enumerate(self.steps)):
            raise ValueError("it refers to a step that does not come before")
        return self


class SavedWork(Document):
    title = "StyleFlow work file"

    format_version: int = 2
    """Version 1 is the same without strokes and subjects."""
    domain: str
    model: str
    signature: Signature
    history: History


def save_work(studio: Studio, history: History, path: Path) -> None:
    """Packs beside `path`."""
    model = studio.model
    work = SavedWork(domain=studio.domain, model=model.name, signature=model.parts.signature, history=history)
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(RECORD, work.model_dump_json())
        if isinstance(history.origin, FileOrigin):
            studio.start(history.origin).save_latent(start := path.with_name(START))
            archive.write(start, START)


def read_work(path: Path) -> SavedWork:
    return SavedWork.parse(_member(path, RECORD), path)


def open_work(studio: Studio, work: SavedWork, path: Path) -> History:
    """Unpacks beside `path`."""
    model = studio.model
    if not work.signature.same_or_tuned(model.parts.signature):
        command = command_line(["styleflow", "ui", "--domain", work.domain, "--model", work.model])
        raise StyleFlowError(
            f"{path} was made with the model {work.model!r}, which has another generator. Open it in: {command}"
        )
    history = work.history
    if not isinstance(history.origin, FileOrigin):
        return history
    start = path.with_name(f"{path.name} ({START})")
    start.write_bytes(_member(path, START))
    key = studio.keep(model.from_latent(start, quality=history.origin.quality))
    return history.model_copy(update={"origin": history.origin.model_copy(update={"key": key})})


def _member(path: Path, name: str) -> bytes:
    with explaining(path), Archive(path) as archive:
        if archive.getinfo(name).file_size > MOST_BYTES[name]:
            raise StyleFlowError(f"{path} holds a {name} larger than the editor writes. Save the work again.")
        return archive.content(name)
