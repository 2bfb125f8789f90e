"""What a photo's file held besides pixels, profile and EXIF: what is passed on, and what is left behind."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from styleflow_core.photos.captions import Captions, names_a_place, read_captions
from styleflow_core.photos.metadata import DAMAGED

INFO_KEY = "styleflow_file_info"
"""Under which it travels in a PIL image's `info`."""


@dataclass(frozen=True)
class FileInfo:
    captions: Captions = field(default_factory=dict)
    dpi: Sequence[float] | None = None
    quantization: Sequence[Sequence[int]] | None = None
    """A JPEG's tables. With its subsampling, they are its quality."""
    subsampling: int = -1
    dropped: Sequence[str] = ()
    """In words, for the user."""

    @classmethod
    def of(cls, image: Image.Image) -> "FileInfo":
        """Loads the image. A PNG's depth can be seen only before that."""
        if INFO_KEY in image.info:
            return image.info[INFO_KEY]
        deep = _is_deep(image)
        image.load()
        held = {
            "depth beyond 8 bits": deep,
            "further frames": getattr(image, "is_animated", False),
            "location data": _has_gps(image) or names_a_place(image),
        }
        dropped = [name for name, present in held.items() if present]
        dpi = [float(value) for value in image.info.get("dpi", (0, 0))]
        known_dpi = dpi if all(1 < value < 2**16 for value in dpi) else None  # Pillow's 1 means none
        if not isinstance(image, JpegImageFile):
            return cls(read_captions(image), known_dpi, dropped=dropped)
        tables = [list(table) for table in image.quantization.values()]
        return cls(read_captions(image), known_dpi, tables, get_sampling(image), dropped)


def _is_deep(image: Image.Image) -> bool:
    if image.format == "PNG":
        return any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
    bits = getattr(image, "tag_v2", {}).get(Base.BitsPerSample, [image.info.get("bit_depth", 8)])
    return max(bits) > 8 or image.mode[0] in "IF"


def _has_gps(image: Image.Image) -> bool:
    with suppress(*DAMAGED):
        return IFD.GPSInfo in image.getexif()
    return False
