"""Load a model's generator, and tell what belongs to it."""

from contextlib import suppress

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.checkpoints.generators import load_generator, save_generator
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.sources import LocalFile, Source
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.networks.generators.generator import Generator, StagedGenerator
from styleflow_core.networks.generators.letterbox import Letterboxed
from styleflow_core.networks.signatures import signature_of


def open_generator(source: Source) -> Generator:
    """A downloaded checkpoint is converted once, since safetensors open much faster."""
    path = fetch(source)
    if isinstance(source, LocalFile):
        return load_generator(path)
    converted = path.with_name(f"{path.stem}.converted.safetensors")
    if converted.exists():
        with suppress(StyleFlowError):  # a damaged one is made again
            return load_generator(converted)
    save_generator(load_generator(path), converted)
    return load_generator(converted)


def load_domains_generator(domain: Domain, source: Source | str, device: torch.device) -> Generator:
    if isinstance(source, str) and source not in domain.generators:
        raise unknown("generator", source, domain.generators)
    generator = domain.generators[source]() if isinstance(source, str) else open_generator(source)
    if isinstance(generator, StagedGenerator) and generator.size in domain.letterboxes:
        generator = Letterboxed(generator, domain.letterboxes[generator.size])
    return generator.to(device).eval().requires_grad_(False)


def lies_in_space(mean: Tensor, generator: Generator) -> bool:
    """The test for other programs' files, which have no signature: is their mean latent the generator's?"""
    w_avg = generator.w_avg.cpu()
    return mean.shape == w_avg.shape and F.cosine_similarity(mean, w_avg, 0).item() > 0.7


def suits(layer_map: LayerMap, generator: Generator) -> bool:
    if layer_map.signature:
        return layer_map.signature.same_or_tuned(signature_of(generator))
    subsets = (*layer_map.subsets.values(), *layer_map.falling.values())
    return all(max(subset.rows) < generator.rows for subset in subsets)
