"""The public names for reading and writing photos. None of them imports torch."""

from styleflow_core.photos.formats import PICTURE_SUFFIXES
from styleflow_core.photos.metadata import read_record
from styleflow_core.photos.opening import MAX_PIXELS, open_photo
from styleflow_core.photos.photo import Photo
from styleflow_core.photos.saving import save_picture

__all__ = ["MAX_PIXELS", "PICTURE_SUFFIXES", "Photo", "open_photo", "read_record", "save_picture"]
