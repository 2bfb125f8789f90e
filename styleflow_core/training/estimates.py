"""How long `fit` will take on this machine, from a few timed pictures."""

import time
from collections.abc import Callable

import torch
from torch import Tensor

from styleflow_core.models.parts import Parts
from styleflow_core.networks.generators.generator import StagedGenerator
from styleflow_core.training import encoder, layer_search, preview, workers

SPANS_TRIED = 15  # by the layer search, for one attribute and direction
FLOW_PASSES = 120  # through a layer, for each sample: 20 epochs, both signs of the noise, forward and back


@torch.no_grad()
def fit_seconds(
    parts: Parts, samples: int, preview_steps: int, search_pictures: int, encoder_pictures: int
) -> float:
    generator = parts.generator
    ws = generator.broadcast(generator.w_avg[None])
    drawing = whole = timed(lambda: generator.synthesize(ws))
    seconds = 0.0
    if isinstance(generator, StagedGenerator) and parts.preview.needs_head and preview_steps:
        early = timed(lambda: generator.features(ws))
        share = preview.BATCH * preview.WINDOW**2 / generator.features(ws)[0, 0].numel()
        drawing, seconds = early, preview_steps * (share * max(drawing - early, 0) + early / 8)
    picture = parts.preview(ws)
    labelling = drawing + timed(lambda: next(iter(parts.attribute_function(picture).values())))
    trials = len(parts.domain.attributes) * SPANS_TRIED * layer_search.CHECKS + layer_search.POOL
    square = ws.new_ones(generator.w_dim, generator.w_dim)
    flow = 4 * FLOW_PASSES * timed(lambda: square @ square) / generator.w_dim
    if encoder_pictures:  # a probe is a pass forward and back
        seconds += (
            encoder_pictures + 3 * encoder.PREVIEW_PROBES
        ) * labelling + 3 * encoder.RENDER_PROBES * whole
    return seconds + samples * (labelling / workers.count() + flow) + trials * search_pictures * labelling


def in_words(seconds: float) -> str:
    if seconds < 90:
        return "a minute or so"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"


def timed(work: Callable[[], Tensor]) -> float:
    """The first call warms up. Reading a value waits for a GPU."""
    work().sum().item()
    start = time.perf_counter()
    work().sum().item()
    return time.perf_counter() - start
