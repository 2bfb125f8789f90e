"""How an attribute's edit shows in a photo: which regions it moves, recolours and redraws."""

from collections.abc import Iterable
from typing import Literal, Self

from styleflow_core.domain.frozen import Frozen

Role = Literal["subject", "scenery", "occluder"]
"""What a region is to an edit. Only the subject is ever taken from a drawing. Scenery that an edit uncovers is
filled from the photo, and an occluder stays in front of whatever is drawn."""


class Effect(Frozen):
    """Each field names regions of the domain's segmenter. Whatever none names keeps its pixels."""

    moves: tuple[str, ...] = ()
    """The photo's own pixels follow the drawing's movement here."""
    drags: tuple[str, ...] = ()
    """These stretch to stay joined to what moves. Name them if the subject moves as a whole, as in a turn."""
    recolours: tuple[str, ...] = ()
    """The photo's own texture takes the drawing's change of colour and shading, however far the region reaches."""
    paints: tuple[str, ...] = ()
    """These take the asked colour itself, with no drawing. The attribute needs `swatches`."""
    fibres: bool = False
    """What is painted, recoloured or taken away has soft edges and loose strands, and may reach beyond the frame."""
    redraws: tuple[str, ...] = ()
    """These get the drawing's new detail, and keep their outline and overall colour."""
    replaces: tuple[str, ...] = ()
    """These come, go and change their outline as they do in the drawing."""
    renews: tuple[str, ...] = ()
    """These are taken from the drawing in one piece, with none of the photo's own detail."""
    overlays: tuple[str, ...] = ()
    """These are thin, solid things that are laid on the photo as the attribute rises, and renewed as it falls."""
    grows: tuple[str, ...] = ()
    """These are short fibres that grow on the regions it `fits` as the attribute rises, and are renewed as it falls."""
    fits: tuple[str, ...] = ()
    """For a renewal, the drawing is bent until these together have the outline that they have in the photo."""
    turns: tuple[str, ...] = ()
    """These move as one solid thing, with their shadow, before scenery that stays. Only `swaps` then counts too."""
    swaps: tuple[str, ...] = ()
    """These go as one solid thing, and the drawn one stands in their place. No other field then counts."""
    swaps_beyond: float = 0
    """A change of less than this share of the attribute's scale is neither swapped nor renewed."""
    keeps: tuple[str, ...] = ()
    """These stay as they are among redrawn ones. One that is also renewed stays only if the reconstruction lacks it."""
    smooths: tuple[str, ...] = ()
    """Among the redrawn, these lose the photo's own creases as the attribute falls."""
    deepens: tuple[str, ...] = ()
    """And in these the drawing's new creases are deepened as it rises."""

    @property
    def regions(self) -> set[str]:
        return {name for names in self._named().values() for name in names}

    @property
    def dyes(self) -> bool:
        return self.fibres and bool(self.paints)

    @property
    def is_in_one_piece(self) -> bool:
        """Whether the drawing keeps its own shapes, and need not match the photo from place to place."""
        return bool(self.renews or self.overlays or self.grows) and not (
            self.moves or self.recolours or self.redraws
        )

    @property
    def changing(self) -> set[str]:
        """What comes, goes or changes its outline."""
        return {*self.replaces, *self.overlays, *self.grows}

    @property
    def outer(self) -> set[str]:
        """What is renewed around the regions that are fitted."""
        return {*self.renews} - {*self.fits}

    @property
    def covering(self) -> set[str]:
        """What comes and goes around them, and may hide their outline."""
        return {*self.replaces} - {*self.fits}

    @property
    def lifted(self) -> set[str]:
        """The overlays that go."""
        return {*self.overlays} & {*self.renews}

    @property
    def is_graft(self) -> bool:
        """Whether all that it fits is renewed too. The drawing then keeps its shape, and the photo bends to meet it."""
        return bool(self.fits) and {*self.fits} <= {*self.renews}

    def for_rise(self, rise: float) -> Self:
        if (laid := (*self.overlays, *self.grows)) and rise < 0:
            going = {key: (*getattr(self, key), *laid) for key in ("renews", "replaces")}
            return self.model_copy(update={**going, "grows": ()})
        return self.model_copy(update={"swaps": (), "renews": ()}) if abs(rise) < self.swaps_beyond else self

    @classmethod
    def joined(cls, effects: Iterable[Self]) -> Self:
        fields = [effect._named() for effect in effects]
        return cls.model_validate(
            {key: sorted({name for f in fields for name in f[key]}) for key in cls()._named()}
        )

    def _named(self) -> dict[str, tuple[str, ...]]:
        return {key: names for key, names in self if isinstance(names, tuple)}
