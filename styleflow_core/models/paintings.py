"""The whole picture with its paint on. An edit reads it and then shows it, so the last one is kept."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from torch import Tensor

from styleflow_core.compositing.scene import Scene
from styleflow_core.compositing.stages import Rises
from styleflow_core.domain.colours import Colour
from styleflow_core.models.parts import Parts
from styleflow_core.networks.pictures import to_image
from styleflow_core.photos.framing import whole_frame
from styleflow_core.photos.photo import Photo


@dataclass(frozen=True, eq=False)
class Painted:
    photo: Photo
    colours: Mapping[str, tuple[Colour | None, Colour | None]]
    """Each painted attribute's, before and after."""


@dataclass(frozen=True, eq=False)
class Paintings:
    """Shared by a picture and all that are edited from it."""

    _scene: dict[Tensor, Scene] = field(default_factory=dict)
    _painted: dict[Hashable, Painted] = field(default_factory=dict)

    def of_photo(
        self, scene: Scene, ws: Tensor | None, rises: Rises, paints: Mapping[str, Colour]
    ) -> Painted:
        """`ws` is None if nothing but paint has changed."""
        if not paints:
            return Painted(scene.photo if ws is None else scene.whole(ws, rises), {})
        key = scene, ws, rises, *paints.items()
        if key not in self._painted:
            photo, colours = self.of_photo(scene, ws, rises, {}).photo, {}
            subject = scene.subject if ws is None else scene.subject_after(ws, rises)
            for (name, colour), effect in zip(paints.items(), scene.tools.effects([*paints]), strict=True):
                photo, before, after = scene.painted(photo, subject, effect, colour)
                colours[name] = before, after
            self._painted.clear()
            self._painted[key] = Painted(photo, colours)
        return self._painted[key]

    def of_render(self, parts: Parts, ws: Tensor, paints: Mapping[str, Colour]) -> Painted:
        if ws not in self._scene:
            image = to_image(render := parts.preview.render(ws))
            self._scene.clear()
            self._scene[ws] = Scene(
                Photo.from_image(image), whole_frame(image), render, ws, parts.compositing
            )
        return self.of_photo(self._scene[ws], None, (), paints)
