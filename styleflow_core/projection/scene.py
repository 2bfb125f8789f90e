"""A photo with one subject projected: all that is needed to show an edited code in that photo."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from styleflow_core.domain.protocols import Subject
from styleflow_core.networks.generator import StagedGenerator
from styleflow_core.networks.matte import Matte
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.resizing import resize
from styleflow_core.projection.background import crossed, keep_background, widened
from styleflow_core.projection.detail import carry_detail
from styleflow_core.projection.framing import cut_out, paste_back
from styleflow_core.projection.photos import Photo


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Photo
    subject: Subject
    ws: Tensor
    """The unedited subject's code (rows, width)."""
    preview: Preview
    matte: Matte | None = None

    @cached_property
    def framed(self) -> Tensor:
        return cut_out(self.photo, self.subject, self.preview.generator.size).to(self.ws.device)

    def small(self, ws: Tensor, *, exact: bool) -> Tensor:
        """The frame with an edited code, at the preview's size."""
        if torch.equal(ws, self.ws):
            return self._small_frame
        before = resize(self._reconstruction, self.preview.size) if exact else self._quick_reconstruction
        return carry_detail(self._small_frame, before, self.preview.of(ws, exact=exact))[0]

    def whole(self, ws: Tensor, *, masked: bool = True) -> Photo:
        """The photo with an edited code. Unless `masked`, the change may fill the subject's whole frame."""
        if torch.equal(ws, self.ws):
            return self.photo
        edited = self.preview.full(ws)
        after, unmoved = carry_detail(self.framed, self._reconstruction, edited)
        subject = self.subject if masked else replace(self.subject, mask=None)
        if masked and self.matte and isinstance(generator := self.preview.generator, StagedGenerator):
            was_subject, is_subject = (self.matte(generator.features(code[None])) for code in (self.ws, ws))
            after = after.lerp(edited.clamp(-1, 1), resize(crossed(was_subject, is_subject), generator.size))
            after, background = keep_background(self.framed, after, was_subject, is_subject)
            unmoved = torch.maximum(unmoved, background)
            subject = replace(subject, mask=widened(subject.mask))
        return paste_back(self.photo, subject, self.framed, after, unmoved)

    @cached_property
    def _small_frame(self) -> Tensor:
        return resize(self.framed, self.preview.size)

    @cached_property
    def _quick_reconstruction(self) -> Tensor:
        return self.preview(self.ws[None])

    @cached_property
    def _reconstruction(self) -> Tensor:
        return self.preview.generator.synthesize(self.ws[None])
