"""The network sees a car at 256 pixels. This draws its paint out to the edges that the photo itself shows."""

from math import ceil

from PIL.Image import Image, Resampling
from torch import Tensor
from torch.nn import functional as F

from styleflow_cars.paint_colour import colour_evidence
from styleflow_cars.region_network import PAINT
from styleflow_cars.regions import CLASSES
from styleflow_core.plugin import flattened, resize, to_tensor

EDGE_LOOKS = (
    (280, 9),
    (800, 7),
)  # the car's longer side in pixels, and how firmly the paint is flattened there
SUREST, CRISPNESS = 2.5, 3  # in logits, and their gain after each look
TELLING = 2  # the log of how much commoner a colour must be on the paint than off it
LOOKALIKES = ("lamps", "plate", "wheels", "others", "glass")


def with_crisp_paint(shares: Tensor, car: Image, *, slivers: bool = False) -> Tensor:
    """The paint gets the photo's own edges, and the other regions share what it leaves."""
    logits, size = shares[:, [PAINT]].logit(1e-3), (car.height, car.width)
    for side, strength in EDGE_LOOKS:
        scale = min(side / max(car.size), 1)
        height, width = (ceil(scale * length) for length in size)
        picture = to_tensor(car.resize((width, height), Resampling.BILINEAR))
        logits = resize(logits, (height, width)).clamp(-SUREST, SUREST)
        logits = CRISPNESS * flattened(logits, picture, strength * max(height, width) / side)
    if slivers:
        logits = logits.maximum(_slivers(shares, picture, logits.sigmoid()))
    paint, rest = resize(logits, size).sigmoid(), shares + 1e-6
    rest[:, PAINT] = 0
    masks = resize(F.normalize(rest, p=1), size).mul_(1 - paint)
    masks[:, PAINT] = paint[:, 0]
    return masks


def _slivers(shares: Tensor, picture: Tensor, paint: Tensor) -> Tensor:
    """Logits for pillars and rims that are too thin for the network, but have a colour that only the paint has."""
    beside = F.max_pool2d(shares[:, [PAINT, CLASSES.index("glass")]].sum(1, keepdim=True), 9, 1, 4)
    alike = shares[:, [CLASSES.index(name) for name in LOOKALIKES]].sum(1, keepdim=True)
    possible = resize(beside * (1 - alike), (picture.shape[2], picture.shape[3]))
    return CRISPNESS * (possible * colour_evidence(picture, paint).clamp(0, 2 * TELLING) - TELLING)
