"""Whether two pictures show the same person, by the embedding that the StyleFlow paper uses."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from styleflow_core.plugin import to_image
from styleflow_faces import dlib_models

_SIDE = 256  # at which an aligned face is about as large as the 150 pixels that the network reads


class DlibIdentity:
    threshold = 0.6

    def __call__(self, pictures: Tensor, /) -> Tensor:
        """Embeddings (N, 128) of FFHQ-aligned pictures of any size."""
        embeddings = torch.empty(len(pictures), 128)
        for index, picture in enumerate(pictures):
            pixels = np.array(to_image(picture).resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
            with dlib_models.LOCK:
                box, _ = dlib_models.detect_aligned(pixels, least_score=0)
                shape = dlib_models.landmark_finder(5)(pixels, box)
                embeddings[index] = torch.tensor(
                    list(dlib_models.embedder().compute_face_descriptor(pixels, shape))
                )
        return embeddings.to(pictures.device)
