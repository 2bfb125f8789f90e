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
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.web.guard import MOST_JSON_BYTES, MOST_UPLOAD_BYTES
from styleflow_core.web.recipes import MOST_STEPS, ChangeText, FileOrigin, Origin, Sent
from styleflow_core.web.studio import Studio

SUFFIX = ".styleflow"
RECORD, START = "work.json", "start.npz"
MOST_BYTES = {RECORD: 2 * MOST_JSON_BYTES, START: MOST_UPLOAD_BYTES}


class Step(Sent):
    parent: int = Field(ge=0)
    changes: tuple[ChangeText, ...] = Field(min_length=1)


class History(Sent):
    """A tree. Picture 0 is the origin, and picture n is made by `steps[n - 1]`."""

    origin: Origin
    steps: tuple[Step, ...] = Field((), max_length=MOST_STEPS)
    current: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if self.current > len(self.steps) or any(step.parent > i for i, step in enumerate(self.steps)):
            raise ValueError("it refers to a step that does not come before")
        return self


class SavedWork(Document):
    title = "StyleFlow work file"

    domain: str
    model: str
    signature: Signature
    history: History


def save_work(studio: Studio, history: History, path: Path) -> None:
    model = studio.model
    work = SavedWork(domain=studio.domain, model=model.name, signature=model.parts.signature, history=history)
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(RECORD, work.model_dump_json())
        if isinstance(history.origin, FileOrigin):
            archive.write(studio.kept_file(history.origin), START)


def open_work(studio: Studio, path: Path) -> History:
    """Unpacks beside `path`."""
    work, model = SavedWork.parse(_member(path, RECORD), path), studio.model
    if work.domain != studio.domain or not work.signature.same_or_tuned(model.parts.signature):
        raise StyleFlowError(
            f"{path} was made with the model {work.model!r} of {work.domain}, which has another generator. "
            "Start the editor with that one."
        )
    history = work.history
    if not isinstance(history.origin, FileOrigin):
        return history
    start = path.with_name(f"{path.name} ({START})")
    start.write_bytes(_member(path, START))
    origin = history.origin.model_copy(update={"key": studio.keep(model.from_latent(start))})
    return history.model_copy(update={"origin": origin})


def _member(path: Path, name: str) -> bytes:
    with explaining(path), Archive(path) as archive:
        if archive.getinfo(name).file_size > MOST_BYTES[name]:
            raise StyleFlowError(f"{path} holds a {name} larger than the editor writes. Save the work again.")
        return archive.content(name)
