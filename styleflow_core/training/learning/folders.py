"""The folder of a learnt model: what it may replace, and how it is written."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from styleflow_core.domain.add_ons import FLOW, HEAD, LAYERS, LEARNT, SHEET, AddOn, LearntModel
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import MANIFEST
from styleflow_core.domain.sources import LocalFile
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow import attribute_flow
from styleflow_core.models.finding import find_folder
from styleflow_core.networks import reading_head
from styleflow_core.photos.metadata import is_our_picture
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.storage.outputs import check_output
from styleflow_core.storage.tensors import holds

_IS_OURS: dict[str, Callable[[Path], bool]] = {
    HEAD: partial(holds, kind=reading_head.KIND),
    FLOW: partial(holds, kind=attribute_flow.KIND),
    LAYERS: LayerMap.is_in,
    SHEET: is_our_picture,
}


@dataclass(frozen=True)
class LearntFolder:
    path: Path
    domain: str
    base: str | Path
    earlier: Sequence[AddOn]
    """Those of the model that is learnt on. They are copied, so that the folder needs only its base."""

    @classmethod
    def on_top_of(cls, domain: Domain, model: str | None, path: Path) -> Self:
        name, folder = find_folder(domain, model)
        if not (folder / LEARNT).exists():
            return cls(path, domain.name, name if domain.models.get(name) == folder else folder.resolve(), ())
        learnt = LearntModel.of_folder(folder)
        base = learnt.base if isinstance(learnt.base, str) else learnt.base.path
        return cls(path, domain.name, base, learnt.add_ons)

    def check(self, new: AddOn, inputs: Sequence[Path], *, overwrite: bool) -> None:
        path, add_ons = self.path, [*self.earlier, new]
        if path.exists() and not path.is_dir():
            raise StyleFlowError(f"{path} is not a folder. Choose another output.")
        if (path / MANIFEST).exists():
            raise StyleFlowError(f"{path} holds a fitted model, which stays as it is. Choose another output.")
        check_output(path / LEARNT, LearntModel.is_in, inputs, overwrite=overwrite)
        if LearntModel.is_in(path / LEARNT) and not overwrite:
            kept = {name for add_on in add_ons for name in add_on.names}
            if lost := [a.name for a in LearntModel.of_folder(path).attributes if a.name not in kept]:
                raise StyleFlowError(
                    f"{path} has learnt {', '.join(lost)}, which would be lost. "
                    f"Give --model {path} to add to it, or --overwrite, or another output."
                )
        for add_on in add_ons:
            for name, is_ours in _IS_OURS.items():
                check_output(self.place_of(add_on) / name, is_ours, inputs, overwrite=overwrite)
        nearest = next(folder for folder in (path.resolve(), *path.resolve().parents) if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise StyleFlowError(f"Cannot write to {nearest}. Choose another output.")

    def place_of(self, add_on: AddOn) -> Path:
        return self.path / add_on.folder.name

    def copy(self, add_on: AddOn, names: Sequence[str]) -> None:
        for name in names:
            if (add_on.folder / name).exists() and add_on.folder != self.place_of(add_on).resolve():
                with atomic_path(self.place_of(add_on) / name) as scratch:
                    shutil.copyfile(add_on.folder / name, scratch)

    def write(self, new: AddOn) -> None:
        add_ons = (*self.earlier, new)
        for add_on in add_ons:
            self.copy(add_on, list(_IS_OURS))
        base = (
            self.base if isinstance(self.base, str) else LocalFile(path=_way(self.path.resolve(), self.base))
        )
        LearntModel(domain=self.domain, base=base, add_ons=add_ons).write(self.path / LEARNT)


def _way(start: Path, end: Path) -> Path:
    """Relative, so that the two folders can move together. Between Windows drives there is no such way."""
    return Path(os.path.relpath(end, start)) if start.anchor == end.anchor else end
