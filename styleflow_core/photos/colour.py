"""Between a photo's own colour space and the sRGB that the networks know. No profile means sRGB."""

from functools import lru_cache
from io import BytesIO

from PIL import Image, ImageCms


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile is None:
        return image if image.mode == "RGB" else image.convert("RGB")
    return _transform(profile, image.mode, outwards=True).apply(image)


def from_srgb(image: Image.Image, profile: bytes | None, mode: str) -> Image.Image:
    if profile is None:
        return image if image.mode == mode else image.convert(mode)
    return _transform(profile, mode, outwards=False).apply(image)


def usable_profile(profile: bytes | None, mode: str) -> bytes | None:
    """None for a profile that is damaged or describes other channels, which viewers ignore too."""
    if not profile:
        return None
    try:
        _transform(profile, mode, outwards=True)
        if mode != "CMYK":  # ink is converted once, and never back
            _transform(profile, mode, outwards=False)
    except (ImageCms.PyCMSError, OSError, TypeError):
        return None
    return profile


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str, *, outwards: bool) -> ImageCms.ImageCmsTransform:
    own, srgb = ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB")
    if outwards:
        return ImageCms.buildTransform(own, srgb, mode, "RGB")
    return ImageCms.buildTransform(srgb, own, "RGB", mode)
