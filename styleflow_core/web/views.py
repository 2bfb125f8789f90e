"""What the page is told about a domain, a model and a picture."""

from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any

from PIL import Image

from styleflow_core.api.model import Model
from styleflow_core.api.picture import Picture
from styleflow_core.domain.attributes import Attribute, Reading, Value
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import is_cached
from styleflow_core.editing.changes import Edit
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.finding import find_model
from styleflow_core.photos.photo import Photo
from styleflow_core.web.recipes import FileOrigin, Recipe
from styleflow_core.web.reproduction import stem_of

SCREEN_SIDE = 2560
FOR_CONTROLS = {
    "name",
    "description",
    "tolerance",
    "low",
    "high",
    "unit",
    "labels",
    "choices",
    "swatches",
    "presets",
}


def domain_view(domain: Domain, model: str | None) -> dict[str, Any]:
    """Loads nothing. A domain with no usable model says why when it is chosen."""
    view: dict[str, Any] = {"name": domain.name, "description": domain.description}
    with suppress(StyleFlowError):
        view["model"], manifest = find_model(domain, model)
        view["downloads"] = not all(map(is_cached, [*manifest.sources, *domain.downloads]))
    return view


def model_view(model: Model) -> dict[str, Any]:
    domain, (height, width) = model.domain, model.parts.generator.size
    return {
        "model": model.name,
        "subject": domain.subject,
        "aspect": width / height,
        "attributes": [
            {"kind": attribute.kind, **attribute.model_dump(include=FOR_CONTROLS)}
            for attribute in domain.attributes
            if attribute.name in model.flow.attributes
        ],
    }


def values_view(domain: Domain, values: Mapping[str, Value]) -> dict[str, Any]:
    """With a drawing for each that is no more than a row of numbers."""
    return {
        "values": values,
        "thumbnails": {
            name: {"measured": drawn.pop(None), "presets": drawn}
            for name, value in values.items()
            if isinstance(value, tuple) and (drawn := _thumbnails(domain.attribute(name), value))
        },
    }


def picture_view(model: Model, picture: Picture, recipe: Recipe, reported: int) -> dict[str, Any]:
    """Reports so many of the last edits, or for an unedited sample the conditions that it missed."""
    origin, missed = recipe.origin, [each for each in picture.conditions if not each.on_target]
    edits = picture.edits[len(picture.edits) - reported :] if picture.edits else missed
    return values_view(model.domain, picture.attributes) | {
        "stem": stem_of(origin),
        "size": picture.size,
        "frame": picture.frame,
        "frames": picture.frames if isinstance(origin, FileOrigin) and origin.is_group else [],
        "reports": [{"words": _in_words(edit), "on_target": edit.on_target} for edit in edits],
    }


def for_screen(photo: Photo) -> bytes:
    """An sRGB JPEG without metadata, no larger than a screen can show."""
    shown = photo.srgb()
    shown.thumbnail((SCREEN_SIDE, SCREEN_SIDE))
    return _encoded(shown, "JPEG", quality=92, subsampling=0)


def for_zoom(photo: Photo) -> bytes:
    """An sRGB PNG with every pixel."""
    return _encoded(photo.srgb(), "PNG", compress_level=1)


def _in_words(edit: Edit) -> str:
    numbers = str(edit.change.value)  # a transferred vector's say nothing to a reader
    return str(edit).replace(numbers, "as in the second picture") if "," in numbers else str(edit)


def _thumbnails(attribute: Attribute, reading: Reading) -> dict[str | None, str]:
    drawn = attribute.thumbnails(reading).items()
    return {
        name: "data:image/png;base64," + b64encode(_encoded(image, "PNG")).decode() for name, image in drawn
    }


def _encoded(image: Image.Image, format: str, **options: Any) -> bytes:
    buffer = BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()
