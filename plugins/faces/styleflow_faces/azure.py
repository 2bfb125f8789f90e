"""Microsoft's Azure Face as an attribute function. It uploads the pictures, so nothing uses it unasked."""

import math
import os
from io import BytesIO

import torch
from PIL import Image
from torch import Tensor

from styleflow_core.plugin import StyleFlowError, to_image
from styleflow_faces.azure_client import FaceClient
from styleflow_faces.face_api_replies import FIELDS, parse_reply, read_saved_replies, write_labels

__all__ = ["AzureFace", "read_saved_replies", "write_labels"]

_OPEN = ("glasses", "sunglasses", "yaw", "pitch")
_LIMITED = ("baldness", "beard", "age", "smile")

# The service takes 1 KB to 6 MB, and faces from 36 pixels up. A JPEG between these sides is always all three.
_LEAST_SIDE, _MOST_SIDE = 256, 1024
_FREE_RATE, _STANDARD_RATE = 20, 600  # calls a minute


class AzureFace:
    """Reads glasses and pose, and with `limited` also what needs Microsoft's approval. Gender is retired.

    The endpoint and the key come from AZURE_FACE_ENDPOINT and AZURE_FACE_KEY. Calls keep to the free tier's
    rate unless AZURE_FACE_TIER is `standard`. Processes that share a key must share that rate.
    """

    def __init__(self, *, limited: bool = False, calls_per_minute: float | None = None) -> None:
        endpoint, key = (os.environ.get(f"AZURE_FACE_{name}", "").strip() for name in ("ENDPOINT", "KEY"))
        if not (endpoint and key):
            raise StyleFlowError("Azure Face needs an account. Set AZURE_FACE_ENDPOINT and AZURE_FACE_KEY.")
        if calls_per_minute is None:
            calls_per_minute = (
                _STANDARD_RATE if os.environ.get("AZURE_FACE_TIER") == "standard" else _FREE_RATE
            )
        self.names = _OPEN + _LIMITED if limited else _OPEN
        self._client = FaceClient(endpoint, key, calls_per_minute)

    def __call__(self, pictures: Tensor, /) -> dict[str, Tensor]:
        """Each attribute as (N,), NaN where the service sees no face."""
        fields = sorted({FIELDS[name][0] for name in self.names})
        replies = self._client.detect([_encode(picture) for picture in pictures], fields)
        faces = [parse_reply(reply, "The answer from AZURE_FACE_ENDPOINT") for reply in replies]
        return {
            name: torch.tensor([face.get(name, math.nan) for face in faces], device=pictures.device)
            for name in self.names
        }


def _encode(picture: Tensor) -> bytes:
    image, file = to_image(picture), BytesIO()
    scale = min(max(max(image.size), _LEAST_SIDE), _MOST_SIDE) / max(image.size)
    size = math.ceil(image.width * scale), math.ceil(image.height * scale)
    image.resize(size, Image.Resampling.LANCZOS).save(file, "JPEG", quality=95)
    return file.getvalue()
