"""The training set of an add-on's flow, which needs no pictures.

The model's own flow gives codes with known attributes. Each is then moved to a random value of every new attribute,
so that these vary on their own, and the flow learns none of the generator's habits of showing two things together.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute, Continuous
from styleflow_core.domain.signature import Signature
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.networks.coding import coding_for
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.learning.directions import Direction
from styleflow_core.training.loop import seeded

SAMPLES = 6000
CODE_DEVIATION = 3.5  # of logits
MISREAD = 0.6  # deviations: how far a picture's reading lies from the linear model's


@torch.no_grad()
def draw_samples(
    flow: AttributeFlow, new: Sequence[Attribute], directions: Mapping[str, Direction], signature: Signature
) -> Dataset:
    with seeded(0):
        conditions = flow.examples[torch.randint(len(flow.examples), (SAMPLES,))]
        noise = torch.randn(SAMPLES, flow.cnf.settings.width).to(conditions.device)
        w = flow.cnf.from_noise(noise, conditions).cpu()
        readings = {
            name: flow.codings[name].decode(conditions[:, at]).cpu() for name, at in flow.columns.items()
        }
        for attribute in new:
            readings[attribute.name] = _any_readings(attribute)
            codes = coding_for(attribute).encode(readings[attribute.name])
            w = w + directions[attribute.name].towards(
                w, codes + MISREAD * codes.std(0) * torch.randn_like(codes)
            )
    return Dataset(w, readings, signature)


def _any_readings(attribute: Attribute) -> Tensor:
    coding = coding_for(attribute)
    if isinstance(attribute, Continuous) and coding.standardised:
        return attribute.low + (attribute.high - attribute.low) * torch.rand(SAMPLES, 1)
    return coding.decode(CODE_DEVIATION * torch.randn(SAMPLES, coding.width))
