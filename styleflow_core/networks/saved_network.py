"""A network of fixed sizes that keeps its weights in a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from torch import nn

from styleflow_core.storage.tensors import load_tensors, save_tensors


class SavedNetwork(nn.Module):
    """A subclass takes no arguments. Its file has half precision, and is refused by any other `KIND`."""

    KIND: ClassVar[str]
    DETAILS: ClassVar[Mapping[str, Any]]

    def save(self, path: Path) -> None:
        save_tensors(path, self.KIND, self.state_dict(), self.DETAILS, half=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        network = cls()
        network.load_state_dict(load_tensors(path, cls.KIND)[0])
        return network.eval().requires_grad_(False)
