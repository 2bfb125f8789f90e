"""One served model, and the pictures that recipes name. Only the worker thread uses it."""

import hashlib
import secrets
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from cachetools import LRUCache

from styleflow_core.api.model import Model, load
from styleflow_core.api.picture import Picture
from styleflow_core.errors import StyleFlowError
from styleflow_core.web.recipes import FileOrigin, Origin, Recipe, SampleOrigin, SeedOrigin
from styleflow_core.web.worker import Progress

KEPT_PICTURES = 64
KEPT_SHELVES = 4

Shelf = LRUCache[bytes, Picture]


class Studio:
    def __init__(self, domain: str, options: Mapping[str, str], folder: Path) -> None:
        """`options` are keywords of `load`. Uploads are kept in `folder`."""
        self.domain, self.options, self._folder = domain, options, folder
        self.key_prefix = secrets.token_hex(4)  # by which a tab knows the uploads of an earlier run
        # A photo stays in memory while any of its pictures does, so they leave together: each upload has a
        # shelf of its own, and all generated pictures share one.
        self._shelves: LRUCache[str, Shelf] = LRUCache(KEPT_SHELVES)

    @cached_property
    def model(self) -> Model:
        return load(self.domain, self.options.get("model"), device=self.options.get("device"))

    def picture(self, recipe: Recipe, progress: Progress) -> Picture:
        """Edits are deterministic, so one that is no longer kept is made again from its nearest ancestor."""
        origin, changes = recipe.origin, recipe.changes
        shelf = self._shelves.setdefault(
            origin.key if isinstance(origin, FileOrigin) else "generated", LRUCache(KEPT_PICTURES)
        )
        keys = list(accumulate([origin.model_dump_json(), *changes], _chained, initial=b""))[1:]
        done = max((depth for depth, key in enumerate(keys) if key in shelf), default=0)
        if keys[done] not in shelf:
            shelf[keys[done]] = self._start(origin)
        picture = shelf[keys[done]]
        for depth in range(done, len(changes)):
            progress(depth / len(changes))
            picture = shelf[keys[depth + 1]] = picture.edit(changes[depth])
        return picture

    def keep(self, picture: Picture) -> str:
        """The key for a `FileOrigin` that starts from this picture."""
        key = self.key_prefix + secrets.token_hex(12)
        picture.save_latent(self._path(key))
        return key

    def kept_file(self, origin: FileOrigin) -> Path:
        if not self._path(origin.key).exists():
            raise StyleFlowError(f"The editor was restarted since {origin.name} was opened. Open it again.")
        return self._path(origin.key)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.npz"

    def _start(self, origin: Origin) -> Picture:
        if isinstance(origin, SeedOrigin):
            return self.model.from_seed(origin.seed)
        if isinstance(origin, SampleOrigin):
            return next(self.model.sample(1, *origin.conditions, seed=origin.seed))
        return self.model.from_latent(self.kept_file(origin))


def _chained(key: bytes, text: str) -> bytes:
    return hashlib.sha256(key + text.encode()).digest()
