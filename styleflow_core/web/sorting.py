"""Which of the served domains a file belongs to."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from styleflow_core.api.picture import Picture
from styleflow_core.domain.protocols import Subject
from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.saved_latent import read_saved_latent
from styleflow_core.photos.photo import Photo
from styleflow_core.web.studio import Studio

Found = TypeVar("Found")
DOMINANT = 0.2  # a frame that covers this share of a photo is what the photo is of


def named(studios: Sequence[Studio], domain: str, path: Path) -> Studio:
    """For a file that records its domain."""
    for studio in studios:
        if studio.domain == domain:
            return studio
    advice = "Start the editor without --domain" if domain in installed().domains else "Install its plugin"
    raise StyleFlowError(f"{path} belongs to {domain}, which this editor does not have. {advice}.")


def of_latents(
    served: Sequence[Studio], studios: Sequence[Studio], path: Path
) -> tuple[Studio, list[Picture]]:
    """Our own file goes where it says. Another program's goes to the first of `studios` that can draw it."""
    if saved := read_saved_latent(path):
        studios = [named(served, saved.record.domain, path)]
    return next(_accepting(studios, lambda studio: studio.model.from_latents(path)))


def of_photo(studios: Sequence[Studio], photo: Photo, *, aligned: bool) -> tuple[Studio, Sequence[Subject]]:
    """The domain that finds the largest subject. One without a framer takes any photo, so it comes last."""

    def has_framer(studio: Studio) -> bool:
        return installed().get(studio.domain).framer is not None

    def covered(found: tuple[Studio, Sequence[Subject]]) -> float:
        studio, (largest, *_) = found
        sides = largest.corners[[1, 3]] - largest.corners[0]
        return has_framer(studio) * abs(float(np.linalg.det(sides / photo.size)))

    candidates, ordered = [], sorted(studios, key=has_framer, reverse=True)
    for found in _accepting(ordered, lambda studio: studio.model.subjects(photo, aligned=aligned)):
        candidates.append(found)
        if covered(found) >= DOMINANT:
            break
    return max(candidates, key=covered)


def _accepting(studios: Sequence[Studio], look: Callable[[Studio], Found]) -> Iterator[tuple[Studio, Found]]:
    """If none does, the error gives each one's reason."""
    reasons = []
    for studio in studios:
        try:
            yield studio, look(studio)
        except StyleFlowError as error:
            reasons.append(str(error))
    if len(reasons) == len(studios):
        raise StyleFlowError(" ".join(dict.fromkeys(reasons)))
