"""What a picture says about itself: the EXIF that is safe to pass on, and the record of an edit."""

import json
import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

EDITED = "Edited with StyleFlow."

# A list of what stays, because places hide in more than the GPS block: in maker notes, captions and XMP.
_MAIN_TAGS = (Base.Make, Base.Model, Base.Artist, Base.Copyright)
_PRINT_SIZE_TAGS = (Base.XResolution, Base.YResolution, Base.ResolutionUnit)
_EXPOSURE_TAGS = (
    Base.DateTimeOriginal,
    Base.ExposureTime,
    Base.FNumber,
    Base.ISOSpeedRatings,
    Base.FocalLength,
    Base.LensModel,
)
_DAMAGED = (AttributeError, LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error)


def safe_exif(image: Image.Image) -> bytes | None:
    """Camera, exposure, date, print size and credit: no place, serial number, thumbnail or orientation."""
    with suppress(*_DAMAGED):  # damaged metadata is no reason to refuse good pixels
        found, kept = image.getexif(), Image.Exif()
        kept.update({tag: found[tag] for tag in _MAIN_TAGS + _PRINT_SIZE_TAGS if tag in found})
        details = found.get_ifd(IFD.Exif)
        if exposure := {tag: details[tag] for tag in _EXPOSURE_TAGS if tag in details}:
            kept[IFD.Exif] = exposure
        if kept:
            return kept.tobytes()
    return None


def orientation(image: Image.Image) -> int:
    """EXIF's number for how the pixels must be turned; 1 is upright."""
    with suppress(*_DAMAGED):
        return int(image.getexif().get(Base.Orientation, 1))
    return 1


def with_record(exif: bytes | None, record: Mapping[str, Any] | None) -> bytes:
    """`exif`, marked as edited, with the settings as JSON in its description."""
    marked = Image.Exif()
    marked.load(exif or b"")
    marked[Base.Software] = "StyleFlow"
    settings = "" if record is None else " " + json.dumps(dict(record), default=str)
    marked[Base.ImageDescription] = EDITED + settings
    return marked.tobytes()


def read_record(image: Image.Image) -> dict[str, Any] | None:
    """The settings that `save_picture` wrote into this opened file, if it did."""
    with suppress(*_DAMAGED):
        description = image.getexif().get(Base.ImageDescription, "")
        if description.startswith(EDITED):
            return dict(json.loads(description.removeprefix(EDITED)))
    return None
