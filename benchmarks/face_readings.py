"""How well the faces plugin reads held-out photos, and whether sharpness or the preview sways it.

python benchmarks/face_readings.py PHOTOS   (the folder that `python -m styleflow_faces.labels` writes)
"""

import io
import json
from pathlib import Path

import torch
import typer
from PIL import Image

import styleflow_core as styleflow
from styleflow_core.plugin import read_labelled_pictures, resize, score, to_image, to_tensor
from styleflow_core.training.labelled_pictures import LabelledPictures


def compressed(picture: torch.Tensor) -> torch.Tensor:
    file = io.BytesIO()
    to_image(picture).save(file, "JPEG", quality=50)
    return to_tensor(Image.open(file))


@torch.no_grad()
def main(photos: Path, first_seed: int = 6000, count: int = 100) -> None:
    faces = styleflow.load("faces", device="cpu")
    attributes, generator = faces.domain.attributes, faces.parts.generator
    codes = generator.broadcast(generator.draw(list(range(first_seed, first_seed + count)), 0.7))
    sharp = torch.cat([resize(generator.synthesize(ws), (128, 128)) for ws in codes.split(1)])
    as_read_sharp = faces.parts.attribute_function(sharp)
    sets = {"held-out photos": read_labelled_pictures(photos, attributes, (128, 128)).split()[1]}
    for name, pictures in (
        ("compressed against sharp", torch.cat([compressed(picture) for picture in sharp])),
        ("preview against sharp", resize(faces.parts.preview(codes), (128, 128))),
    ):
        sets[name] = LabelledPictures((127.5 * pictures + 128).clamp(0, 255).byte(), as_read_sharp)
    for name, data in sets.items():
        scores = score(faces.parts.attribute_function, data, attributes, torch.device("cpu"))
        print(name, json.loads(json.dumps(scores), parse_float=lambda text: round(float(text), 3)))


if __name__ == "__main__":
    typer.run(main)
