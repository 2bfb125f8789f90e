"""What a `Compositor` is given, and what it gives back.

Every map is a tensor (1, channels, h, w) on the CPU that covers the whole canvas. Pictures have its full size, and
smooth maps a coarser one.
"""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple, Protocol, Self

import torch
from torch import Tensor

from styleflow_core.domain.effects import Effect, Role
from styleflow_core.networks.maps import blur, dilate, displaced, ramp, size_of
from styleflow_core.networks.resizing import resize

STRAY = 0.03  # of the frame's side


@dataclass(frozen=True, eq=False)
class Segmented:
    picture: Tensor
    regions: Mapping[str, Tensor]
    shifts: tuple[Tensor, ...] = ()
    """By which the picture has moved away from `regions`. Few masks are ever needed, so `mask` moves them."""

    def mask(self, names: Iterable[str], size: tuple[int, int]) -> Tensor:
        key = tuple(sorted(names)), size
        if key not in self._masks:
            masks = [self.regions[name] for name in key[0]]
            mask = resize(sum(masks[1:], masks[0]), size) if masks else torch.zeros(1, 1, *size)
            self._masks[key] = reduce(displaced, self.shifts, mask) if masks else mask
        return self._masks[key]

    def displaced(self, shift: Tensor) -> Self:
        return replace(self, picture=displaced(self.picture, shift), shifts=(*self.shifts, shift))

    @cached_property
    def _masks(self) -> dict[Hashable, Tensor]:
        return {}


class Masks(NamedTuple):
    """Coarse: the same regions in each picture."""

    photo: Tensor
    before: Tensor
    after: Tensor


@dataclass(frozen=True, eq=False)
class Materials:
    photo: Segmented
    before: Segmented
    """The generator's reconstruction of the photo."""
    after: Segmented
    """Its drawing of the edited code. For a swap, that is moved and scaled to stand where the photo's subject does."""
    flow: Tensor
    """Coarse: for each place in `after`, the way to the same thing in `before`."""
    drawn: Tensor
    """Coarse: 1 where the drawings may be used, fading to 0 at the edge of the generator's frame."""
    redrawable: Tensor
    """Coarse: where the model and the framer allow new content."""
    side: float
    """The frame's longer side, in coarse pixels."""
    effects: Sequence[Effect]
    """Of each attribute that was edited."""
    rises: Sequence[float]
    """For each effect, how far its attribute went, as a share of its scale. A fall is negative."""
    roles: Mapping[str, Role]
    painted: Sequence[str] = ()
    """The regions that any attribute paints. A subject that is swapped keeps the photo's colour there."""

    @property
    def coarse(self) -> tuple[int, int]:
        return size_of(self.flow)

    @property
    def fine(self) -> tuple[int, int]:
        return size_of(self.photo.picture)

    @property
    def fine_side(self) -> float:
        return self.side * self.fine[0] / self.coarse[0]

    @cached_property
    def effect(self) -> Effect:
        return Effect.joined(self.effects)

    @cached_property
    def strayed(self) -> Tensor:
        """Coarse: in and around what the drawing has gained but the edit does not name. It cannot be followed there."""
        effect, reach = self.effect, STRAY * self.side
        _, before, after = self.masks(
            self.subject_without({*effect.moves, *effect.redraws, *effect.replaces})
        )
        return dilate(ramp(after - dilate(before, reach / 2), 0.15, 0.4), reach)

    @property
    def kept(self) -> set[str]:
        """The regions that one edit keeps and none draws."""
        effect = self.effect
        return set(effect.keeps) - {*effect.redraws, *effect.replaces, *effect.renews}

    @cached_property
    def kept_mask(self) -> Tensor:
        """Coarse: where the photo has those."""
        return ramp(blur(self.photo.mask(self.kept, self.coarse), self.side / 250), 0.2, 0.7)

    @cached_property
    def usable(self) -> Tensor:
        """Coarse: the subject in `after`, less the regions that the edit keeps, unless the photo has them there too."""
        photo, _, after = self.masks(self.kept)
        return self.after.mask(self.named("subject"), self.coarse) - after * (
            1 - dilate(photo, STRAY * self.side)
        )

    @cached_property
    def unhidden(self) -> Tensor:
        """Coarse: where new content may show."""
        return ramp(self.photo.mask(self.named("occluder"), self.coarse), 0.6, 0.2) * self.redrawable

    @property
    def backdrop(self) -> list[str]:
        """The first kind of scenery, if there is any."""
        return self.named("scenery")[:1]

    @property
    def attached(self) -> list[str]:
        """The other kinds, such as clothes. The subject's outline runs on into them."""
        return self.named("scenery")[1:]

    def without_renewals(self) -> Self:
        return replace(self, effects=[Effect() if each.renews else each for each in self.effects])

    def is_missed(self, name: str) -> bool:
        """Whether the reconstruction lacks a region that the photo has."""
        photo, before, _ = ((mask * self.drawn).sum() for mask in self.masks([name]))
        return bool(before < photo / 4 - (STRAY * self.side) ** 2)

    def named(self, role: Role) -> list[str]:
        return [name for name, its_role in self.roles.items() if its_role == role]

    def subject_without(self, names: Container[str]) -> list[str]:
        return [name for name in self.named("subject") if name not in names]

    def masks(self, names: Iterable[str]) -> Masks:
        names = list(names)
        return Masks(*(each.mask(names, self.coarse) for each in (self.photo, self.before, self.after)))


@dataclass(frozen=True, eq=False)
class Composite:
    picture: Tensor
    """The edited canvas."""
    shift: Tensor | None = None
    """Where each of its places came from. A large photo's finest detail follows this."""
    detail: Tensor | None = None
    """How much of that detail stays."""
    frame_shift: tuple[float, float] = (0, 0)
    """How far the subject's frame moved, in the pixels of `shift`."""
    extent: Tensor | None = None
    """Coarse: where the subject now is, if it may have left its place. Paint is looked for there."""


class Compositor(Protocol):
    def __call__(self, materials: Materials, /) -> Composite:
        """Show in a photo the change between two drawings."""
