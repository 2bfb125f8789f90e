"""Learn an attribute from 20 photos each way, and judge its edits by a measure of pixels and regions.

    python benchmarks/learning.py fringe|fair_hair|bold_brows|greenery|dark_wheels|dark_backdrop PHOTOS WORK

The measure picks the examples from PHOTOS, and steers no edit. An edit is judged on a generated picture that lies
plainly on one side, and switches if it crosses the middle between the two sides' medians.
"""

import json
import shutil
import sys
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from statistics import median

import torch
from timing import timed

import styleflow_core as styleflow
from styleflow_core.networks.maps import mean_over
from styleflow_core.plugin import open_photo, resize, to_tensor

SCANNED, EXAMPLES, EDITS = 200, 20, 20


def fringe(picture, regions):
    """The share of the forehead that hair covers."""
    side = picture.shape[3]
    return regions["hair"][
        ..., int(0.27 * side) : int(0.38 * side), int(0.38 * side) : int(0.62 * side)
    ].mean()


def fair_hair(picture, regions):
    """Against the face, so that a bright photo does not count."""
    hair, face = (mean_over(picture.mean(1, keepdim=True) + 1.1, regions[name]) for name in ("hair", "face"))
    return hair / face if regions["hair"].mean() > 0.08 else torch.tensor(torch.nan)


def bold_brows(picture, regions):
    """How much darker the brows are than the forehead, where neither hair nor glasses are in the way."""
    side = picture.shape[3]
    forehead, brows = (
        (..., slice(int(top * side), int(bottom * side)), slice(int(0.33 * side), int(0.67 * side)))
        for top, bottom in ((0.32, 0.37), (0.38, 0.44))
    )
    shade = picture.mean(1) + 1.1
    is_bare = min(regions["face"][forehead].mean(), regions["face"][brows].mean()) > 0.85
    return -shade[brows].quantile(0.15) / shade[forehead].median() if is_bare else torch.tensor(torch.nan)


def greenery(picture, regions):
    return mean_over(picture[:, 1:2] - picture[:, ::2].amax(1, keepdim=True), regions["background"])


def dark_wheels(picture, regions):
    brightness = mean_over(picture.mean(1, keepdim=True), regions["wheels"])
    return -brightness if regions["wheels"].mean() > 0.02 else torch.tensor(torch.nan)


def dark_backdrop(picture, regions):
    """By the top corners, which a car never fills."""
    top, eighth = picture[..., : picture.shape[2] // 6, :], picture.shape[3] // 8
    return -(top[..., :eighth] + top[..., -eighth:]).mean()


def measured(picture):
    picture = resize(picture, parts.preview.size)
    regions = {} if measure is dark_backdrop else parts.compositing.picture_regions(picture)
    return measure(picture, {name: resize(mask, parts.preview.size) for name, mask in regions.items()}).item()


def write_examples():
    """Gives the two sides' medians."""
    values = {}
    for file in sorted(photos.glob("*.jpg"))[:SCANNED]:
        with suppress(styleflow.StyleFlowError):
            photo = open_photo(file)
            # The others need no frame, and finding one is slow.
            if measure not in (fringe, fair_hair, bold_brows):
                values[file] = measured(to_tensor(photo.srgb()))
            else:
                values[file] = measured(
                    parts.frames.cut(photo, parts.frames.subjects(photo)[0], parts.preview.size)
                )
    ranked = sorted((file for file in values if values[file] == values[file]), key=values.get)
    for side, files in (("no", ranked[:EXAMPLES]), ("yes", ranked[-EXAMPLES:])):
        (work / side).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copy(file, work / side)
        yield median(values[file] for file in files)


def judged(model, no, yes):
    identity = model.domain.identity and model.domain.identity()
    for seed in range(1000):
        start = model.from_seed(seed)
        if abs((place := (measured(to_tensor(start.preview())) - no) / (yes - no)) - 0.5) > 0.25:
            end = start.edit(f"{name}={int(place < 0.5)}")
            pair = [resize(to_tensor(each.image()), parts.preview.size) for each in (start, end)]
            reached = (measured(pair[1]) - no) / (yes - no)
            same = identity and torch.dist(*identity(torch.cat(pair))).item() < identity.threshold
            tiles = [(start.image(), f"{place:.2f}"), (end.image(), f"{end.edits[0].change}: {reached:.2f}")]
            yield (reached - 0.5) * (place - 0.5) < 0, same, tiles


name, photos, work = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
domain, measure = {
    "fringe": ("faces", fringe),
    "fair_hair": ("faces", fair_hair),
    "bold_brows": ("faces", bold_brows),
    "greenery": ("faces", greenery),
    "dark_wheels": ("cars", dark_wheels),
    "dark_backdrop": ("cars", dark_backdrop),
}[name]
parts = styleflow.load(domain).parts
if not (work / "medians.json").exists():
    medians = [*write_examples()]
    (work / "medians.json").write_text(json.dumps(medians))
seconds, (outcome,) = timed(
    lambda: styleflow.learn(name, domain, work / "model", yes=work / "yes", no=work / "no")
)
print(outcome, f"It took {seconds:.0f} s.", sep="\n", flush=True)
medians = json.loads((work / "medians.json").read_text())
switched, same, tiles = zip(
    *islice(judged(styleflow.load(domain, work / "model"), *medians), EDITS), strict=True
)
print(
    f"By the measure, {sum(switched)} of {len(switched)} switch.",
    f"{sum(same)} keep the identity." if any(same) else "",
)
styleflow.save_sheet(
    [chain(*tiles[row : row + 4]) for row in range(0, len(tiles), 4)], work / "edits.png", 170
)
