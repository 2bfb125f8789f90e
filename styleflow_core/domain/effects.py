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
    redraws: tuple[str, ...] = ()
    """These get the drawing's new detail, and keep their outline and overall colour."""
    replaces: tuple[str, ...] = ()
    """These come, go and change their outline as they do in the drawing."""
    keeps: tuple[str, ...] = ()
    """These keep the photo's own detail among redrawn ones, and do not come or go even if the drawing's do."""
    smooths: tuple[str, ...] = ()
    """Among the redrawn, these lose the photo's own creases as the attribute falls."""
    deepens: tuple[str, ...] = ()
    """And in these the drawing's new creases are deepened as it rises."""

    @property
    def regions(self) -> set[str]:
        return {name for _, names in self for name in names}

    @classmethod
    def joined(cls, effects: Iterable[Self]) -> Self:
        fields = [dict(effect) for effect in effects]
        return cls(
            **{key: tuple(sorted({name for f in fields for name in f[key]})) for key in cls.model_fields}
        )
