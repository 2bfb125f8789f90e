"""Write a picture whole, with its colour and alpha and without its location."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.photos.formats import FORMAT_BY_SUFFIX, PictureFormat, enable_heif
from styleflow_core.photos.metadata import with_record
from styleflow_core.photos.photo import Photo
from styleflow_core.storage.atomic import atomic_path


def save_picture(image: Image.Image, path: Path, record: Mapping[str, Any] | None = None) -> None:
    """Write in the format that the suffix names, marked as edited, with `record` as JSON in the EXIF."""
    format = FORMAT_BY_SUFFIX.get(path.suffix.lower())
    if format is None:
        raise unknown("picture suffix", path.suffix, FORMAT_BY_SUFFIX)
    if format.name == "HEIF":
        enable_heif()
    photo = Photo.from_image(image)  # which leaves behind all metadata that is not known to be safe
    stored, profile = _as_format_allows(photo, format)
    metadata = {"exif": with_record(photo.exif, record)} | ({"icc_profile": profile} if profile else {})
    try:
        with atomic_path(path) as scratch:
            stored.save(scratch, format.name, **format.save_options, **metadata)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise StyleFlowError(f"Cannot write {path} ({cause}). Choose another place or format.") from error


def _as_format_allows(photo: Photo, format: PictureFormat) -> tuple[Image.Image, bytes | None]:
    if format.has_profile and (format.has_grey or not photo.is_grey):
        image, profile = Image.fromarray(photo.pixels), photo.profile
    else:
        image, profile = photo.srgb(), None
    if photo.alpha is None:
        return image, profile
    alpha = Image.fromarray(photo.alpha)
    if not format.has_alpha:
        return Image.composite(image, Image.new(image.mode, image.size, "white"), alpha), profile
    image.putalpha(alpha)
    return image, profile
