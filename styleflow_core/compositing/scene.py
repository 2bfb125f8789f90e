"""A photo with one subject projected: all that is needed to show an edited code in that photo."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor

from styleflow_core.compositing.background import Outlines, mask_with_margin
from styleflow_core.compositing.detail import carry_detail
from styleflow_core.domain.manifest import Box
from styleflow_core.domain.protocols import Subject
from styleflow_core.networks.matte import Matte
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.framing import paste_back
from styleflow_core.photos.photo import Photo


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Photo
    subject: Subject
    framed: Tensor
    """What `cut_out` gave."""
    ws: Tensor
    """The unedited subject's code (rows, width)."""
    preview: Preview
    matte: Matte | None = None
    saved_likeness: Tensor | None = None
    _last: dict[tuple[Tensor, tuple[Box, ...], bool], Tensor] = field(default_factory=dict)
    """What an edit last measured is what gets shown next."""

    @cached_property
    def likeness(self) -> Tensor:
        """The generator's drawing of `ws`, as bytes (1, 3, height, width), so that a saved one is the same."""
        if self.saved_likeness is not None:
            return self.saved_likeness
        return (127.5 * (self.preview.full(self.ws) + 1)).round().clamp(0, 255).byte()

    def small(self, ws: Tensor, redrawn: tuple[Box, ...], *, exact: bool) -> Tensor:
        """The frame with an edited code, at the preview's size. `redrawn` is as for `carry_detail`."""
        if torch.equal(ws, self.ws):
            return self._small_frame
        key = ws, redrawn, exact or self.preview.head is None
        if key not in self._last:
            before = self._small_likeness if key[2] else self._unedited[0]
            outlines, after = self._outlines(ws), self.preview.of(ws, exact=exact)
            self._last.clear()
            self._last[key] = carry_detail(self._small_frame, before, after, redrawn, outlines)[0]
        return self._last[key]

    def whole(self, ws: Tensor, redrawn: tuple[Box, ...], *, masked: bool = True) -> Photo:
        """The photo with an edited code. Unless `masked`, the change may fill the subject's whole frame."""
        if torch.equal(ws, self.ws):
            return self.photo
        before, outlines = self.likeness / 127.5 - 1, self._outlines(ws) if masked else None
        after, unmoved = carry_detail(self.framed, before, self.preview.full(ws), redrawn, outlines)
        mask = mask_with_margin(self.subject.mask) if outlines else self.subject.mask if masked else None
        return paste_back(self.photo, replace(self.subject, mask=mask), self.framed, after, unmoved)

    def _outlines(self, ws: Tensor) -> Outlines | None:
        if self.matte is None or (was := self._unedited[1]) is None:
            return None
        return Outlines(was, self.matte(self.preview.features(ws)))

    @cached_property
    def _small_frame(self) -> Tensor:
        return resize(self.framed, self.preview.size)

    @cached_property
    def _small_likeness(self) -> Tensor:
        return resize(self.likeness / 127.5 - 1, self.preview.size)

    @cached_property
    def _unedited(self) -> tuple[Tensor, Tensor | None]:
        """Its preview and its matte, together because they come from the same features."""
        quick = self.preview.of(self.ws, exact=False) if self.preview.head else self._small_likeness
        return quick, self.matte(self.preview.features(self.ws)) if self.matte else None
