"""Generated faces for the segmenter, which reads the generator's drawings as well as photos."""

from pathlib import Path

import torch
from tqdm import tqdm

import styleflow_core
from styleflow_core.plugin import resize, to_image

SEEDS = range(3_000_000, 3_030_000)
PLAIN = 150
RARE = {"baldness": 70, "beard": 50, "glasses": 50, "age": 40, "hat": 25, "sunglasses": 15}
"""How many more faces to draw with the most of each, since few portraits have them."""


@torch.no_grad()
def draw_faces(folder: Path) -> list[Path]:
    parts = styleflow_core.load("faces", device="cpu").parts
    w = parts.generator.draw(SEEDS, 0.8)
    implied = parts.flow.cnf.first.implied(w)  # type: ignore[operator]
    rare = [implied[:, parts.flow.columns[name]][:, 0].topk(count).indices for name, count in RARE.items()]
    chosen = torch.cat([torch.arange(PLAIN), *rare]).unique()
    codes = parts.generator.broadcast(w[chosen]).clone()
    codes[1::2, 6:] = w[-len(codes[1::2]) :, None]  # other colours, as a projected code has
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"seed-{SEEDS[index]}.png" for index in chosen]
    for ws, file in zip(codes, tqdm(files, "faces"), strict=True):
        to_image(resize(parts.preview.render(ws), (512, 512))).save(file, compress_level=1)
    return files
