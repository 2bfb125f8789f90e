"""A photo in memory, whatever file it came from."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from styleflow_core.photos.colour import to_srgb, usable_profile
from styleflow_core.photos.file_info import INFO_KEY, FileInfo
from styleflow_core.photos.metadata import safe_exif

# An RGB image cannot carry a grey profile as "icc_profile", so a grey photo's travels under this key.
_GREY = "styleflow_grey_profile"
_STRIP_ROWS = 128


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright 8-bit pixels in the photo's own colour space. The arrays are read-only."""

    pixels: np.ndarray
    """(height, width, 3), or (height, width) when grey."""
    alpha: np.ndarray | None = None
    profile: bytes | None = None
    """The pixels' ICC profile. None is sRGB."""
    exif: bytes | None = None
    info: FileInfo = field(default_factory=FileInfo)

    def __post_init__(self) -> None:
        self.pixels.setflags(write=False)
        if self.alpha is not None:
            self.alpha.setflags(write=False)

    @classmethod
    def from_image(cls, image: Image.Image) -> "Photo":
        """From an image of any mode, taken to be upright."""
        info = FileInfo.of(image)
        colours, profile = _colours(image)
        photo = cls(_pixels(colours), _alpha(image), profile, safe_exif(image), info)
        if _GREY in image.info and not photo.is_grey and (photo.pixels == photo.pixels[..., :1]).all():
            return replace(photo, pixels=photo.pixels[..., 0].copy(), profile=image.info[_GREY])
        return photo

    def transposed(self, turn: Image.Transpose) -> "Photo":
        def turned(array: np.ndarray) -> np.ndarray:
            return _pixels(Image.fromarray(array).transpose(turn))

        return replace(
            self, pixels=turned(self.pixels), alpha=None if self.alpha is None else turned(self.alpha)
        )

    @property
    def size(self) -> tuple[int, int]:
        """(width, height), as PIL has it."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def is_grey(self) -> bool:
        return self.pixels.ndim == 2

    def srgb(self) -> Image.Image:
        """RGB as the networks expect it. Alpha plays no part."""
        return to_srgb(Image.fromarray(self.pixels), self.profile)

    def image(self) -> Image.Image:
        """RGB or RGBA in the photo's own colour space, with the profile and metadata in `info`."""
        image = to_srgb(Image.fromarray(self.pixels), None)
        if self.alpha is not None:
            image.putalpha(Image.fromarray(self.alpha))
        if self.is_grey:
            image.info[_GREY] = self.profile
        elif self.profile:
            image.info["icc_profile"] = self.profile
        if self.exif:
            image.info["exif"] = self.exif
        image.info[INFO_KEY] = self.info
        return image


def _pixels(image: Image.Image) -> np.ndarray:
    """In strips, since Pillow holds two further copies of whatever it hands over."""
    pixels = np.empty((image.height, image.width, *[3] * (image.mode == "RGB")), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        pixels[top : top + _STRIP_ROWS] = np.asarray(strip)
    return pixels


def _colours(image: Image.Image) -> tuple[Image.Image, bytes | None]:
    """The image as L or RGB, and the profile that describes it then."""
    profile = image.info.get("icc_profile")
    if image.mode in ("CMYK", "LAB"):
        return to_srgb(image, usable_profile(profile, image.mode)), None
    if image.mode.startswith("I") or image.mode == "F":  # PIL would clip these, not scale them
        levels = np.nan_to_num(np.asarray(image, np.float32)) * (255 if image.mode == "F" else 1 / 257)
        colours = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    elif image.mode in ("P", "PA"):
        colours = image.convert("RGBA").convert("RGB")
    else:
        mode = Image.getmodebase(image.mode)
        colours = image if image.mode == mode else image.convert(mode)
    return colours, usable_profile(profile, colours.mode)


def _alpha(image: Image.Image) -> np.ndarray | None:
    if not image.has_transparency_data:
        return None
    return np.asarray((image if "A" in image.mode else image.convert("RGBA")).getchannel("A"))
