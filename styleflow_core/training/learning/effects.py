"""Measure how an attribute shows: which regions carry it, and whether their colour alone does.

One region at a time is taken from an edited picture into the unedited one, and the result is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.effects import Effect
from styleflow_core.models.parts import Parts
from styleflow_core.networks.coding import coding_for
from styleflow_core.networks.maps import mean_over
from styleflow_core.training.learning.trials import Trial

MEASURED = 8  # trials
CARRIES = 0.3  # of what the foremost region carries
BY_COLOUR = (
    0.7  # of what a region carries: if its mean colour gives this much, the photo keeps its own texture
)
RESHAPED = 0.4  # of a region's area: one that loses or gains this much comes and goes


@dataclass(frozen=True)
class _Region:
    carried: Tensor
    """The share of each trial's change that this region makes."""
    by_colour: Tensor
    lost_or_gained: Tensor
    area: Tensor


@torch.no_grad()
def measure_effect(parts: Parts, attribute: Attribute, trials: Sequence[Trial]) -> Effect:
    each = [_regions(parts, attribute, trial) for trial in trials[:MEASURED]]
    regions = {name: _Region(*sum(trial[name] for trial in each).unbind()) for name in each[0]}  # type: ignore[union-attr]
    roles, most = parts.domain.regions, max(region.carried.item() for region in regions.values())
    chosen = [name for name, region in regions.items() if region.carried >= min(CARRIES * most, most)]
    # Scenery reaches beyond the generator's frame, so it can take a colour but no new content.
    drawn = [
        n for n in chosen if roles[n] == "subject" and regions[n].by_colour < BY_COLOUR * regions[n].carried
    ]
    replaced = tuple(name for name in drawn if regions[name].lost_or_gained > RESHAPED * regions[name].area)
    redrawn = tuple(name for name in drawn if name not in replaced)
    recoloured = tuple(name for name in chosen if name not in replaced)
    return Effect(moves=redrawn, recolours=recoloured, redraws=redrawn, replaces=replaced)


def _regions(parts: Parts, attribute: Attribute, trial: Trial) -> dict[str, Tensor]:
    before, after = trial.before.cpu(), trial.after.cpu()
    old = parts.compositing.drawn_regions(trial.start.ws, trial.before)
    new = parts.compositing.drawn_regions(trial.end.ws, trial.after)
    coding, name = coding_for(attribute), attribute.name
    start, end = (torch.tensor([state.readings[name]]) for state in (trial.start, trial.end))
    found = {}
    for region, role in parts.domain.regions.items():
        was, now = (torch.nn.functional.interpolate(masks[region], before.shape[2:]) for masks in (old, new))
        either, both = torch.maximum(was, now), torch.minimum(was, now)
        carried = torch.zeros(2)
        if role != "occluder" and either.max() > 0.5:
            tinted = before + was * mean_over(after - before, both)
            readings = parts.attribute_function.added(torch.cat([before.lerp(after, either), tinted]))[name]
            carried = coding.progress(start, readings.cpu(), end)
        found[region] = torch.cat([carried, torch.stack([(now - was).sum().abs(), either.sum()])])
    return found
