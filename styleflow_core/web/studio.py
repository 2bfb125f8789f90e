"""One served model, and the pictures that recipes name. Only the worker thread uses it."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from cachetools import LRUCache

from styleflow_core.api.model import Model, load
from styleflow_core.api.picture import Picture
from styleflow_core.editing.changes import Change
from styleflow_core.editing.subject_changes import for_subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.web.brush import mask_of
from styleflow_core.web.previews import Previews
from styleflow_core.web.recipes import SAMPLE_TRIES, FileOrigin, Origin, Recipe, SeedOrigin
from styleflow_core.web.worker import Progress

KEPT_PICTURES = 64
KEPT_UPLOADS = 4


class Forgotten(StyleFlowError):
    """The page answers by sending the upload again."""


@dataclass(frozen=True)
class Shelf:
    """A photo stays in memory while any of its pictures does, so they leave together."""

    upload: Picture | None = None
    pictures: LRUCache[bytes, Picture] = field(default_factory=lambda: LRUCache(KEPT_PICTURES))
    previews: Previews = field(default_factory=Previews)


class Studio:
    def __init__(self, domain: str, options: Mapping[str, str]) -> None:
        """`options` are keywords of `load`."""
        self.domain, self.options = domain, options
        self._generated = Shelf()
        self._uploads: LRUCache[str, Shelf] = LRUCache(KEPT_UPLOADS)

    @cached_property
    def model(self) -> Model:
        return load(self.domain, self.options.get("model"), device=self.options.get("device"))

    def picture(self, recipe: Recipe, progress: Progress) -> Picture:
        """Edits are deterministic, so one that is no longer kept is made again from its nearest ancestor."""
        kept, changes = self.shelf(recipe.origin).pictures, recipe.changes
        masked_start = recipe.model_dump_json(include={"origin", "strokes"})
        keys = list(accumulate([masked_start, *changes], _chained, initial=b""))[1:]
        done = max((depth for depth, key in enumerate(keys) if key in kept), default=0)
        if keys[done] not in kept:
            start = self.start(recipe.origin)
            kept[keys[done]] = start.masked(mask_of(recipe.strokes, start.size)) if recipe.strokes else start
        picture = kept[keys[done]]
        for depth in range(done, len(changes)):
            progress(depth / len(changes))
            subject, change = for_subject(Change.parse(changes[depth]))
            if subject is None:
                picture = picture.edit(change)
            else:
                picture = _turned(picture, subject, progress).edit(change).subject(picture.subject_index)
            kept[keys[depth + 1]] = picture
        if recipe.subject is None:
            return picture
        if (key := keys[-1] + b"%d" % recipe.subject) not in kept:
            kept[key] = _turned(picture, recipe.subject, progress)
        return kept[key]

    def start(self, origin: Origin) -> Picture:
        if isinstance(origin, FileOrigin):
            upload = self.shelf(origin).upload
            assert upload
            return upload
        if isinstance(origin, SeedOrigin):
            return self.model.from_seed(origin.seed)
        return next(self.model.sample(1, *origin.conditions, seed=origin.seed, tries=SAMPLE_TRIES))

    def shelf(self, origin: Origin) -> Shelf:
        if not isinstance(origin, FileOrigin):
            return self._generated
        if origin.key not in self._uploads:
            raise Forgotten(f"The editor no longer has {origin.name}. Open it again.")
        return self._uploads[origin.key]

    def keep(self, picture: Picture, key: str | None = None) -> str:
        """The key for a `FileOrigin` that starts from this picture."""
        key = key or secrets.token_hex(16)
        self._uploads[key] = Shelf(_projected(picture))
        return key


def _turned(picture: Picture, subject: int, progress: Progress) -> Picture:
    return _projected(picture.subject(subject, progress=progress))


def _projected(picture: Picture) -> Picture:
    """Now, while the request that shows the progress lasts."""
    _ = picture.latent
    return picture


def _chained(key: bytes, text: str) -> bytes:
    return hashlib.sha256(key + text.encode()).digest()
