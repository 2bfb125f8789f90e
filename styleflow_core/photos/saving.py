"""Write a picture whole, with its colour, alpha and credits and without its location."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from styleflow_core.errors import StyleFlowError, unknown, warn
from styleflow_core.photos.captions import as_xmp
from styleflow_core.photos.formats import FORMAT_BY_SUFFIX, PictureFormat, enable_heif
from styleflow_core.photos.metadata import is_our_picture, mark, with_record
from styleflow_core.photos.photo import Photo
from styleflow_core.storage.atomic import atomic_path
from styleflow_core.storage.outputs import Inputs, check_output


def save_picture(
    picture: Image.Image | Photo,
    path: Path,
    record: Mapping[str, Any] | None = None,
    *,
    inputs: Inputs = (),
    overwrite: bool = False,
) -> None:
    """Write in the format that the suffix names, marked as edited, with `record` as JSON in the EXIF."""
    format = FORMAT_BY_SUFFIX.get(path.suffix.lower())
    if format is None:
        raise unknown("picture suffix", path.suffix, FORMAT_BY_SUFFIX)
    check_output(path, is_our_picture, inputs, overwrite=overwrite)
    if format.name == "HEIF":
        enable_heif()
    # A photo holds only metadata that is known to be safe.
    photo = picture if isinstance(picture, Photo) else Photo.from_image(picture)
    stored, profile = _as_format_allows(photo, format)
    options = _options(photo, format, record) | ({"icc_profile": profile} if profile else {})
    try:
        with atomic_path(path) as scratch:
            stored.save(scratch, format.name, **options)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise StyleFlowError(f"Cannot write {path} ({cause}). Choose another place or format.") from error
    if dropped := _dropped(photo, format):
        warn(f"{path} is written without the photo's {', '.join(dropped)}.")


def _options(photo: Photo, format: PictureFormat, record: Mapping[str, Any] | None) -> dict[str, Any]:
    """For `Image.save`. Each format takes metadata in its own way."""
    info, exif = photo.info, with_record(photo.exif, record)
    options: dict[str, Any] = {**format.save_options, "exif": exif.tobytes()}
    if info.dpi:
        options["dpi"] = tuple(info.dpi)
    if info.captions:
        options["xmp"] = as_xmp(info.captions)
    match format.name:
        case "JPEG" if info.quantization:
            del options["quality"]  # it would scale the tables
            options |= {"qtables": info.quantization, "subsampling": info.subsampling}
        case "PNG" if info.captions:
            options["pnginfo"] = PngInfo()
            options["pnginfo"].add_itxt("XML:com.adobe.xmp", options.pop("xmp").decode())
        case "TIFF":
            del options["exif"]  # it would be parsed again, and lose every letter beyond ASCII
            options["tiffinfo"] = dict(exif) | ({Base.XMLPacket: options.pop("xmp")} if info.captions else {})
        case "GIF":
            options["comment"] = mark(record)
    return options


def _dropped(photo: Photo, format: PictureFormat) -> list[str]:
    unfit = {
        "transparency": not format.has_alpha and photo.alpha is not None and photo.alpha.min() < 255,
        "captions, credits and camera data": not format.has_exif and (photo.exif or photo.info.captions),
    }
    return [*photo.info.dropped, *(name for name, lost in unfit.items() if lost)]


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
