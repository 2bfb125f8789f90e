"""Small pictures of one subject, quick enough to follow a slider.

An edit costs a render or several, and in a photo their compositing. So the page asks for edits only at knots along
the slider, which are kept, and between two knots their previews are morphed along the optical flow.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from cachetools import LRUCache
from PIL import Image
from torch import Tensor

from styleflow_core.api.picture import Picture
from styleflow_core.compositing.optical_flow import optical_flow
from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.protocols import Subject
from styleflow_core.models.pictures import PictureState
from styleflow_core.networks.maps import displaced
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.photos.canvas import Canvas
from styleflow_core.photos.photo import Photo

MARGIN = 0.25  # of the frame: enough of what lies around a subject to hold it in place
KEPT_KNOTS = 64
KEPT_MORPHS = 16
KEPT_SUBJECTS = 4

Knot = str | None
"""A change, or None for the picture as it is."""


@dataclass(frozen=True, eq=False)
class Morph:
    first: Tensor
    second: Tensor

    def at(self, share: float) -> Tensor:
        forwards, backwards = self._flows
        first, second = (
            displaced(self.first, share * backwards),
            displaced(self.second, (1 - share) * forwards),
        )
        return first.lerp(second, share)

    @cached_property
    def _flows(self) -> tuple[Tensor, Tensor]:
        return optical_flow([self.first, self.second]), optical_flow([self.second, self.first])


class Previews:
    def __init__(self) -> None:
        self._scenes: LRUCache[Scene, Scene] = LRUCache(KEPT_SUBJECTS)
        self._knots: LRUCache[tuple[PictureState, Knot], Image.Image] = LRUCache(KEPT_KNOTS)
        self._morphs: LRUCache[tuple[PictureState, Knot, Knot], Morph] = LRUCache(KEPT_MORPHS)

    def of(self, picture: Picture, knot: Knot = None) -> Image.Image:
        """A knot's change gets one attempt."""
        if (key := (picture.state, knot)) not in self._knots:
            small = self._small(picture.state)
            self._knots[key] = (small.edit(knot, checks=1) if knot else small).preview()
        return self._knots[key]

    def between(self, picture: Picture, first: Knot, second: Knot, share: float) -> Image.Image:
        if share in (0, 1):
            return self.of(picture, second if share else first)
        if (key := (picture.state, first, second)) not in self._morphs:
            self._morphs[key] = Morph(*(to_tensor(self.of(picture, knot)) for knot in (first, second)))
        return to_image(self._morphs[key].at(share))

    def _small(self, state: PictureState) -> Picture:
        """In a cut from its photo at the preview's scale, and with no mask: the page lays that on."""
        if (scene := state.scene) is None:
            return Picture(state if state.mask is None else replace(state, mask=None, known_readings=None))
        if scene not in self._scenes:
            self._scenes[scene] = _reduced(scene)
        return Picture(replace(state, scene=self._scenes[scene], mask=None, unedited=state.unedited or state))


def _reduced(scene: Scene) -> Scene:
    canvas = Canvas.around(scene.subject, scene.photo, max(scene.tools.preview.size), MARGIN)
    photo, subject = (
        Photo.from_image(to_image(canvas.cut(scene.photo))),
        Subject(canvas.corners, scene.subject.mask),
    )
    return Scene(photo, subject, scene.framed, scene.ws, scene.tools, scene.reconstruction)
