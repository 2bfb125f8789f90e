"""Read a picture as people have it."""

import warnings
from io import BytesIO
from os import PathLike
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.formats import FORMATS, enable_heif
from styleflow_core.photos.metadata import orientation
from styleflow_core.photos.photo import Photo

MAX_PIXELS = 120_000_000

# Pillow's exif_transpose also rewrites the EXIF block, and fails on files where one tag is malformed.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_photo(source: Path | str | bytes | Image.Image) -> Photo:
    """A file, a file's content or a PIL image, turned upright. The content decides the format."""
    name = source if isinstance(source, Path | str) else "The picture"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # its own size limit, and flaws in metadata
            if isinstance(source, Image.Image):
                return _decode(source)
            enable_heif()
            file = BytesIO(source) if isinstance(source, bytes) else source
            with Image.open(file, formats=[format.name for format in FORMATS]) as image:
                return _decode(image)
    except Image.DecompressionBombError:
        problem = f"has more than {MAX_PIXELS // 10**6} megapixels. Reduce or crop it first"
    except FileNotFoundError:
        problem = "does not exist. Check the path"
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        problem = f"cannot be read ({error.strerror}). Name a picture file that you may read"
    except UnidentifiedImageError:
        problem = f"is not a picture, or is damaged. Use {', '.join(format.name for format in FORMATS)}"
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):  # each decoder has its favourite
        problem = "is cut short or damaged. Copy or export it again"
    raise StyleFlowError(f"{name} {problem}.")


def file_of(source: object) -> Path | None:
    """The file that a path names or a PIL image was opened from, whatever the working folder is later."""
    name = getattr(source, "filename", source)
    return Path(name).resolve() if name and isinstance(name, str | PathLike) else None


def _decode(image: Image.Image) -> Photo:
    if image.width * image.height > MAX_PIXELS:  # known from the header, before any pixel is decoded
        raise Image.DecompressionBombError
    photo = Photo.from_image(image)  # first: some decoders turn the pixels themselves, and clear the tag
    turn = _TURNS.get(orientation(image))
    return photo if turn is None else photo.transposed(turn)
