"""What a picture says about itself: the EXIF that is safe to pass on, and the record of an edit."""

import json
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from styleflow_core.photos.formats import FORMATS, enable_heif

SOFTWARE = "StyleFlow"
EDITED = "Edited with StyleFlow."

# A list of what stays, because places hide in more than the GPS block: in maker notes and comments.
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
DAMAGED = (AttributeError, LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error)


def safe_exif(image: Image.Image) -> bytes | None:
    """Camera, exposure, date, print size and credit: no place, serial number, thumbnail or orientation."""
    with suppress(*DAMAGED):  # damaged metadata is no reason to refuse good pixels
        if kept := _kept(image.getexif()):
            return kept.tobytes()
    return None


def orientation(image: Image.Image) -> int:
    """EXIF's number for how the pixels must be turned; 1 is upright."""
    with suppress(*DAMAGED):
        return int(image.getexif().get(Base.Orientation, 1))
    return 1


def mark(record: Mapping[str, Any] | None) -> str:
    """Says that a file is edited, and how."""
    return EDITED if record is None else f"{EDITED} {json.dumps(dict(record), default=str)}"


def with_record(exif: bytes | None, record: Mapping[str, Any] | None) -> Image.Exif:
    """`exif`, marked as edited, with the settings as JSON in its description."""
    found = Image.Exif()
    found.load(exif or b"")
    marked = _kept(found)
    marked.update({Base.Software: SOFTWARE, Base.ImageDescription: mark(record)})
    return marked


def read_record(image: Image.Image) -> dict[str, Any] | None:
    """The settings that `save_picture` wrote into this opened file, if it did."""
    with suppress(*DAMAGED):
        text = (
            image.info["comment"].decode()
            if image.format == "GIF"
            else image.getexif()[Base.ImageDescription]
        )
        if text.startswith(EDITED):
            return dict(json.loads(text.removeprefix(EDITED) or "{}"))
    return None


def our_record(path: Path) -> dict[str, Any] | None:
    """None unless StyleFlow wrote the file last. Other editors keep the description, but sign as the software."""
    enable_heif()
    with (
        suppress(*DAMAGED, EOFError, RuntimeError, Image.DecompressionBombError),
        Image.open(path, formats=[format.name for format in FORMATS]) as image,
    ):
        return read_record(image) if image.getexif().get(Base.Software, SOFTWARE) == SOFTWARE else None
    return None


def is_our_picture(path: Path) -> bool:
    return our_record(path) is not None


def _kept(found: Image.Exif) -> Image.Exif:
    kept, details = Image.Exif(), found.get_ifd(IFD.Exif)
    for tag in _MAIN_TAGS + _PRINT_SIZE_TAGS:
        if (value := found.get(tag)) is not None:
            # Pillow reads text as Latin-1 and writes it as ASCII. As bytes, it stays whatever it was.
            kept[tag] = value.encode("latin-1") if isinstance(value, str) else value
    if exposure := {tag: details[tag] for tag in _EXPOSURE_TAGS if tag in details}:
        kept[IFD.Exif] = exposure
    return kept
