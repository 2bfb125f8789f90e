"""Photos in and out, under one name. None of it imports torch."""

from styleflow_core.projection.formats import PICTURE_SUFFIXES
from styleflow_core.projection.metadata import read_record
from styleflow_core.projection.opening import MAX_PIXELS, open_photo
from styleflow_core.projection.photo import Photo
from styleflow_core.projection.saving import save_picture

__all__ = ["MAX_PIXELS", "PICTURE_SUFFIXES", "Photo", "open_photo", "read_record", "save_picture"]
