"""The signature of a generator."""

import torch
from torch import Tensor

from styleflow_core.domain.signature import Signature
from styleflow_core.networks.generators.generator import Generator


@torch.no_grad()
def signature_of(generator: Generator) -> Signature:
    w = generator.draw([0, 1, 2], truncation=1)
    tensors = generator.state_dict()
    # Noise maps are left out, since some formats lack them.
    large = [t.flatten() for name, t in sorted(tensors.items()) if t.ndim > 1 and "noise" not in name]
    samples = [t[:: max(len(t) // 8, 1)][:8].float() for t in large if t.numel()] or [w[0]]
    weights = torch.cat([sample / sample.norm().clamp_min(1e-12) for sample in samples])
    return Signature(
        space=rounded((w[1:] - w[0])[:, :16]), weights=rounded(weights), ancestors=generator.ancestors
    )


def rounded(values: Tensor) -> tuple[float, ...]:
    return tuple(float(f"{value:.4g}") for value in values.flatten().tolist())
