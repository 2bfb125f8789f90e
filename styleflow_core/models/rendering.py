"""Draw from a checkpoint alone, with no domain."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL.Image import Image

from styleflow_core.domain.fetching import parse_source
from styleflow_core.models.devices import choose_device
from styleflow_core.models.generators import open_generator
from styleflow_core.models.latent_files import open_latents
from styleflow_core.networks.pictures import to_image


def render_checkpoint(
    checkpoint: str, seeds_or_latent: Sequence[int] | Path, truncation: float, device: str | None
) -> tuple[int, Iterator[Image]]:
    """How many pictures there are, and each in turn."""
    generator = open_generator(parse_source(checkpoint)).to(choose_device(device))
    if isinstance(seeds_or_latent, Path):
        codes = open_latents(seeds_or_latent, generator)[0]
    else:
        codes = generator.broadcast(generator.draw(seeds_or_latent, truncation))
    return len(codes), (to_image(generator.synthesize(ws)) for ws in codes.split(1))
