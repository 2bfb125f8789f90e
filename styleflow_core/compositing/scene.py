"""A photo with one subject projected: all that is needed to show an edited code in that photo."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np
import torch
from torch import Tensor

from styleflow_core.compositing.colour_matching import ColourMap
from styleflow_core.compositing.dyeing import detail_gain, dye
from styleflow_core.compositing.materials import Composite, Materials, Segmented
from styleflow_core.compositing.optical_flow import SIDE, optical_flow
from styleflow_core.compositing.painting import colour_of, paint
from styleflow_core.compositing.stages import Rise, Rises, in_stages, on_top_of
from styleflow_core.compositing.swapping import footing
from styleflow_core.compositing.tools import Tools
from styleflow_core.domain.colours import Colour
from styleflow_core.domain.effects import Effect
from styleflow_core.domain.protocols import Subject
from styleflow_core.errors import warn
from styleflow_core.networks.maps import blur, continued, displaced, distance_to, size_of, smooth_ramp
from styleflow_core.networks.pictures import to_image
from styleflow_core.networks.resizing import resize
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.cutting import cut_out
from styleflow_core.photos.pasting import paste_back
from styleflow_core.photos.photo import Photo

FINE_SIDE = 640  # of the frame, in pixels: generators hold little real detail beyond it
PAINTED_SIDE = 2048  # paint needs no generator, and follows the photo's own edges
# As shares of the frame's side.
MARGIN = 0.9
FEATHER = 0.03
REGISTRATION = 0.03  # the smoothing of the flow that lays the drawings over the photo
SOFT = 1.5  # times enlarged, a drawing shows it
STEPS = 3  # optical flow loses track of a large move, so it is followed through drawings on the way


@dataclass(frozen=True, eq=False)
class _Shown:
    """The photo after a stage, with the code and drawing that the next stage starts from."""

    result: Composite
    ws: Tensor
    drawing: Segmented
    """In the generator's frame."""
    regions: Callable[[], Mapping[str, Tensor]]
    """The result's. They are sought anew only if the stage changed their outlines, and a next one needs them."""


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Photo
    subject: Subject
    framed: Tensor
    """What `cut_out` gave."""
    code: Tensor | Callable[[], Tensor]
    """`ws`, or the search for it, which painting does without."""
    tools: Tools
    saved_reconstruction: Tensor | None = None
    _stages: dict[Hashable, _Shown] = field(default_factory=dict)

    @cached_property
    def ws(self) -> Tensor:
        """The unedited subject's code (rows, width)."""
        return self.code if isinstance(self.code, Tensor) else self.code()

    @cached_property
    def reconstruction(self) -> Tensor:
        """The generator's drawing of the unedited code, as bytes, which is how a latent file holds it."""
        if self.saved_reconstruction is not None:
            return self.saved_reconstruction
        return (127.5 * (self.tools.preview.render(self.ws) + 1)).round().clamp(0, 255).byte()

    def whole(self, ws: Tensor, rises: Rises) -> Photo:
        """The photo with an edited code."""
        if not rises:
            return self.photo
        result = self._composite(ws, rises, render=True)
        self._warn_if_soft(rises)
        return paste_back(
            self.photo, self._fine, self._photo.picture, result.picture, result.shift, result.detail
        )

    def laid_on_top(self, name: str, share: float, rises: Rises) -> list[str]:
        """Those of `rises` that would be shown after a new one, and whose drawings do not take its place."""
        rise = Rise(name, share, step=torch.zeros_like(self.ws))
        stages = self._stages_of((*(other for other in rises if other.name != name), rise))
        place = next(n for n, stage in enumerate(stages) if any(other is rise for other in stage))
        later = sum(stages[place + 1 :], ())
        return [
            other.name for other, effect in zip(later, self._effects(later), strict=True) if not effect.renews
        ]

    def subject_after(self, ws: Tensor, rises: Rises) -> Subject:
        """Where the subject is in `whole`."""
        extent = self._composite(ws, rises, render=True).extent
        if extent is None or not len(places := (extent[0, 0] > 0.5).nonzero().flip(1).numpy()):
            return self.subject
        matrix, margin = self._coarse.to_photo, FEATHER * self._coarse.side
        box = np.array([places.min(0) - margin, places.max(0) + 1 + margin])
        (left, top), (right, bottom) = box @ matrix[:2, :2].T + matrix[:2, 2]
        return Subject(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]))

    def painted(
        self, photo: Photo, subject: Subject, effect: Effect, colour: Colour
    ) -> tuple[Photo, Colour | None, Colour | None]:
        """This scene's photo, or an edit of it, painted. Also the painted regions' colour before and after."""
        # Fibres can hang far below the frame.
        canvas, detail = self._fine if effect.fibres else self._closest(subject), None
        if photo is self.photo:
            before = self._photo if effect.fibres else self._closest_photo
        else:
            before = self._segmented(photo, canvas, subject)
        mask = before.mask(effect.paints, canvas.size)
        if effect.fibres:
            roles = self.tools.domain.regions
            rest = [name for name in roles if roles[name] == "subject" and name not in effect.paints]
            after = dye(before.picture, mask, colour, canvas.side, before.mask(rest, canvas.size))
            detail = detail_gain(before.picture, after)
        else:
            after = paint(before.picture, mask, colour)
        result = paste_back(photo, canvas, before.picture, after, detail=detail)
        return result, colour_of(before.picture, mask), colour_of(after, mask)

    def frame(self, ws: Tensor, rises: Rises, *, render: bool, following: bool = False) -> Tensor:
        """The subject's frame at the preview's size: where it was, or if `following`, where the edit moved it."""
        size = self.tools.preview.size
        if not rises:
            return resize(self.framed, size)
        result, canvas = self._composite(ws, rises, render=render), self._fine if render else self._coarse
        corners = canvas.corners + following * np.array(result.frame_shift) * canvas.side / self._coarse.side
        return cut_out(
            Photo.from_image(to_image(result.picture)), Subject(corners), size, self.tools.domain.padding
        ).to(ws.device)

    def _materials(
        self, ws: Tensor, drawn: Segmented, rises: Rises, earlier: _Shown | None, *, render: bool
    ) -> Materials:
        """From the full drawings if `render`, and otherwise from previews on a smaller canvas."""
        preview, effects = self.tools.preview, self._effects(rises)
        steps = STEPS if any(effect.drags or effect.turns for effect in effects) else 1
        effect = Effect.joined(effects)
        bend = Tensor.cpu if effect.is_in_one_piece else self._registered
        if effect.swaps:
            after = self._stand_in(drawn, effect.swaps, render=render)
        else:
            after = self._laid_over(drawn, bend, render=render)
        start = earlier.ws if earlier else self.ws
        codes = [ws, *(ws.lerp(start, step / steps) for step in range(1, steps))]  # `ws` is drawn already
        way = [bend(preview.of(code, render=False)) for code in codes]
        way.append(self._registered(preview.of(start, render=False) if earlier else self._preview))
        if earlier:
            photo = Segmented(earlier.result.picture, earlier.regions())
            before = self._laid_over(earlier.drawing, self._registered, render=render)
        else:
            photo, before = (
                (self._photo, self._before) if render else (self._coarse_photo, self._coarse_before)
            )
        return Materials(
            photo,
            before,
            after,
            self._coarse.place_flow(optical_flow(way)),
            smooth_ramp(distance_to(1 - self._coarse.in_frame()), 0.5, 0.5 + FEATHER * self._coarse.side),
            self._coarse.place(self.tools.redrawable([rise.name for rise in rises], self.subject)),
            self._coarse.side,
            effects,
            [rise.share for rise in rises],
            self.tools.domain.regions,
            self.tools.painted,
        )

    def _effects(self, rises: Rises) -> list[Effect]:
        return [self.tools.effects([rise.name])[0].for_rise(rise.share) for rise in rises]

    def _warn_if_soft(self, rises: Rises) -> None:
        enlargement = self._fine.side * self._fine.to_photo[0, 0] / max(self.framed.shape[2:])
        if Effect.joined(self._effects(rises)).swaps and enlargement > SOFT:
            warn(
                f"The new {self.tools.domain.subject} is the generator's drawing, enlarged about "
                f"{enlargement:.0f} times, so it is softer than the photo and has lost its own details."
            )

    def _composite(self, ws: Tensor, rises: Rises, *, render: bool) -> Composite:
        """The stages are kept: what an edit last read is shown next, and a further edit starts from it."""
        known, shown, done = dict(self._stages), None, Rises()
        self._stages.clear()
        for stage in self._stages_of(rises):
            done += stage
            steps = [rise.step for rise in done if rise.step is not None]
            adds_up = len(steps) == len(done)
            key = done, render, None if adds_up else ws
            if key not in known:
                code = sum(steps, self.ws.double()).float() if adds_up else ws
                known[key] = self._staged(ws if code.equal(ws) else code, stage, shown, render=render)
            shown = self._stages[key] = known[key]
        assert shown
        return shown.result

    def _stages_of(self, rises: Rises) -> list[Rises]:
        return in_stages(rises, self._effects(rises)) if self.tools.domain.segmenter else [rises]

    def _staged(self, ws: Tensor, rises: Rises, earlier: _Shown | None, *, render: bool) -> _Shown:
        preview = self.tools.preview
        picture = preview.render(ws) if render else preview.of(ws, render=False)
        drawn = self._drawn(ws, picture.cpu().clamp(-1, 1))
        materials = self._materials(ws, drawn, rises, earlier, render=render)
        result, effect = self.tools.compositor(materials), materials.effect
        canvas = self._fine if render else self._coarse
        same = None if effect.changing or effect.renews else materials.photo.regions
        # Without `self`, or the scene would hold itself and outlive its photo.
        segmented = partial(self.tools.segmented, result.picture, canvas, self.subject)
        regions = cache(lambda: same or segmented())
        return _Shown(on_top_of(earlier.result, result) if earlier else result, ws, drawn, regions)

    def _drawn(self, ws: Tensor, picture: Tensor) -> Segmented:
        """A picture of `ws` with its regions, in the generator's frame."""
        return Segmented(picture, self.tools.drawn_regions(ws, resize(picture, self.tools.preview.size)))

    def _laid_over(self, drawn: Segmented, bend: Callable[[Tensor], Tensor], *, render: bool) -> Segmented:
        """On the canvas, in the photo's colours."""
        picture, regions = drawn.picture, drawn.regions
        masks = self._coarse.place(bend(torch.cat(list(regions.values()), 1))).clamp(0, 1)
        canvas = self._fine if render else self._coarse
        return Segmented(
            canvas.place(self._colours(bend(picture.clamp(-1, 1))).clamp(-1, 1)),
            dict(zip(regions, masks.split(1, 1), strict=True)),
        )

    def _stand_in(self, drawn: Segmented, swapped: Sequence[str], *, render: bool) -> Segmented:
        """A drawing in its own shape and colours, whose subject stands where the photo's does."""
        preview, coarse, canvas = self.tools.preview, self._coarse, self._fine if render else self._coarse
        scale, offset = footing(
            coarse, self._coarse_photo.mask(swapped, coarse.size), drawn.mask(swapped, preview.size)
        )
        canvas = replace(canvas, corners=scale * canvas.corners + offset * canvas.side / coarse.side)
        inside = canvas.in_frame()
        regions = {name: canvas.place(mask).clamp(0, 1) * inside for name, mask in drawn.regions.items()}
        return Segmented(canvas.place(drawn.picture), regions)

    def _registered(self, drawn: Tensor) -> Tensor:
        return displaced(drawn.cpu(), self._registration)

    @cached_property
    def _colours(self) -> ColourMap:
        coarse, roles = self._coarse, self.tools.domain.regions
        subject = self._coarse_photo.mask([name for name in roles if roles[name] == "subject"], coarse.size)
        drawn = coarse.place(self._registered(self._reconstruction))
        return ColourMap.between(drawn, self._coarse_photo.picture, subject * coarse.in_frame())

    @cached_property
    def _registration(self) -> Tensor:
        """Measured where edits redraw. Things like hair never match, and their flow would warp what replaces them."""
        flow = optical_flow([self.framed.cpu(), self._reconstruction.cpu()])
        redrawn = Effect.joined(each.effect for each in self.tools.domain.attributes if each.effect).redraws
        if not redrawn:
            return blur(flow, REGISTRATION * SIDE)
        return continued(flow, self._drawn_before.mask(redrawn, size_of(flow)), REGISTRATION * SIDE)

    @property
    def _reconstruction(self) -> Tensor:
        return self.reconstruction / 127.5 - 1

    @cached_property
    def _preview(self) -> Tensor:
        preview = self.tools.preview
        return (
            preview.of(self.ws, render=False) if preview.head else resize(self._reconstruction, preview.size)
        )

    @cached_property
    def _fine(self) -> Canvas:
        return Canvas.around(self.subject, self.photo, FINE_SIDE, MARGIN)

    def _closest(self, subject: Subject) -> Canvas:
        return Canvas.around(subject, self.photo, PAINTED_SIDE, FEATHER)

    @cached_property
    def _coarse(self) -> Canvas:
        return Canvas.around(self.subject, self.photo, SIDE, MARGIN)

    @cached_property
    def _before(self) -> Segmented:
        return self._laid_over(self._drawn_before, self._registered, render=True)

    @cached_property
    def _drawn_before(self) -> Segmented:
        return self._drawn(self.ws, self._reconstruction)

    @cached_property
    def _coarse_before(self) -> Segmented:
        return self._laid_over(self._drawn(self.ws, self._preview), self._registered, render=False)

    @cached_property
    def _photo(self) -> Segmented:
        return self._segmented(self.photo, self._fine, self.subject)

    @cached_property
    def _closest_photo(self) -> Segmented:
        return self._segmented(self.photo, self._closest(self.subject), self.subject)

    def _segmented(self, photo: Photo, canvas: Canvas, subject: Subject) -> Segmented:
        picture = canvas.cut(photo)
        if self.tools.domain.segmenter:
            return Segmented(picture, self.tools.segmented(picture, canvas, subject))
        return Segmented(picture, self.tools.photo_regions(picture, canvas, self.ws))

    @cached_property
    def _coarse_photo(self) -> Segmented:
        size = self._coarse.size
        regions = {name: resize(mask, size) for name, mask in self._photo.regions.items()}
        return Segmented(resize(self._photo.picture, size), regions)
