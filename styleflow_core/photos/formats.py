"""The picture formats that are read and written. Nothing slow is imported here."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class PictureFormat:
    name: str
    """As Pillow knows it."""
    suffixes: tuple[str, ...]
    save_options: Mapping[str, object] = field(default_factory=dict)
    has_alpha: bool = True
    has_grey: bool = True
    has_profile: bool = True
    has_exif: bool = True


FORMATS = (
    PictureFormat("PNG", (".png",), {"compress_level": 1}),
    PictureFormat(
        "JPEG", (".jpg", ".jpeg", ".jfif", ".jpe"), {"quality": 95, "subsampling": 0}, has_alpha=False
    ),
    PictureFormat("WEBP", (".webp",), {"quality": 95}, has_grey=False),
    PictureFormat("AVIF", (".avif",), {"quality": 90, "speed": 8, "subsampling": "4:4:4"}, has_grey=False),
    PictureFormat("HEIF", (".heic", ".heif"), {"quality": 90}, has_grey=False),
    PictureFormat("TIFF", (".tif", ".tiff")),
    PictureFormat("BMP", (".bmp",), has_alpha=False, has_profile=False, has_exif=False),
    PictureFormat("GIF", (".gif",), has_grey=False, has_profile=False, has_exif=False),
)
FORMAT_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
PICTURE_SUFFIXES = frozenset(FORMAT_BY_SUFFIX)


def enable_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()
