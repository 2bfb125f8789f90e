"""What the page is told about a model and about a picture."""

from base64 import b64encode
from io import BytesIO
from typing import Any

from PIL import Image

from styleflow_core.api.model import Model
from styleflow_core.api.picture import Picture
from styleflow_core.domain.attributes import Attribute, Reading
from styleflow_core.photos.opening import open_photo
from styleflow_core.projection.projectors import STEPS
from styleflow_core.web.guard import MOST_UPLOAD_BYTES
from styleflow_core.web.recipes import MOST_STEPS

SCREEN_SIDE = 2560


def model_view(model: Model) -> dict[str, Any]:
    domain, (height, width) = model.domain, model.parts.generator.size
    return {
        "model": model.name,
        "description": domain.description,
        "subject": domain.subject,
        "aspect": width / height,
        "attributes": [
            {"kind": attribute.kind, **attribute.model_dump(exclude={"thumbnail"})}
            for attribute in model.parts.editable
        ],
        "qualities": list(STEPS),
        "most_upload_bytes": MOST_UPLOAD_BYTES,
        "most_steps": MOST_STEPS,
    }


def picture_view(model: Model, picture: Picture) -> dict[str, Any]:
    values, last = picture.attributes, picture.edits[-1] if picture.edits else None
    return {
        "values": values,
        "thumbnails": {
            attribute.name: {"measured": drawn.pop(None), "presets": drawn}
            for attribute in model.domain.attributes
            if (drawn := _thumbnails(attribute, picture.state.readings[attribute.name]))
        },
        "frame": picture.frame,
        "report": last and {"words": str(last), "on_target": last.on_target},
    }


def for_screen(image: Image.Image) -> bytes:
    """An sRGB JPEG without metadata, no larger than a screen can show."""
    shown = open_photo(image).srgb()
    shown.thumbnail((SCREEN_SIDE, SCREEN_SIDE))
    return _encoded(shown, "JPEG", quality=92, subsampling=0)


def _thumbnails(attribute: Attribute, reading: Reading) -> dict[str | None, str]:
    drawn = attribute.thumbnails(reading).items()
    return {
        name: "data:image/png;base64," + b64encode(_encoded(image, "PNG")).decode() for name, image in drawn
    }


def _encoded(image: Image.Image, format: str, **options: Any) -> bytes:
    buffer = BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()
