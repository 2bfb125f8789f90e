"""Train an attribute network on any domain's labelled pictures."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.protocols import AttributeFunction
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.attribute_network import AttributeNetwork, NetworkSettings
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.coding import Readings
from styleflow_core.networks.precision import quick_precision
from styleflow_core.storage.tensors import digest
from styleflow_core.training.augmentation import augment
from styleflow_core.training.labelled_pictures import LabelledPictures
from styleflow_core.training.loop import Schedule, batch_at, optimise, seeded


class AttributeTraining(Frozen):
    epochs: float = 15
    batch: int = 32
    learning_rate: float = 1e-3
    jitter: float = 0.04
    pretrained: bool = True
    start: Path | None = None
    """An earlier attribute network, whose backbone takes the place of the pretrained one."""
    frozen: bool = False
    """Train only the head, on features that are computed once and so not augmented."""
    weights: dict[str, float] = {}
    """Of each attribute's loss; 1 where not given."""


def train_attribute_network(
    data: LabelledPictures,
    declared: Sequence[Attribute],
    settings: NetworkSettings,
    training: AttributeTraining,
    output: Path,
    device: torch.device,
) -> AttributeNetwork:
    attributes = [attribute for attribute in declared if attribute.name in data.labels]
    with seeded(0):
        network = AttributeNetwork(attributes, settings)
    if training.start:
        earlier = AttributeNetwork.load(training.start, declared)
        if earlier.settings.backbone != settings.backbone:
            raise StyleFlowError(
                f"{training.start} has the backbone {earlier.settings.backbone}. Use that one."
            )
        network.backbone.load_state_dict(earlier.backbone.state_dict())
    elif training.pretrained:
        pretrained = build_backbone(settings.backbone, settings.input_size, pretrained=True)
        network.backbone.load_state_dict(pretrained.state_dict())
    _standardise(network, data.labels)
    network.to(device)
    mirrored = {
        a.name: torch.tensor([a.mirrored(r) for r in data.labels[a.name].tolist()]) for a in attributes
    }

    def features_of(pictures: Tensor) -> Tensor:
        with quick_precision(device):
            return network.features(pictures).float()

    if training.frozen:
        network.backbone.requires_grad_(False)
        chunks = tqdm(torch.arange(len(data)).split(16), "features")
        features = torch.cat([features_of(data[chunk].pictures().to(device)).cpu() for chunk in chunks])

    def loss_at(step: int) -> Tensor:
        chosen = batch_at(step, len(data), training.batch)
        batch = data[chosen]
        if training.frozen:
            return _loss(network, features[chosen].to(device), batch.labels, training)
        flip = (torch.rand(len(batch), 1) < 0.5) & settings.mirror
        pictures = batch.pictures()
        pictures = torch.where(flip[..., None, None], pictures.flip(3), pictures).to(device)
        labels = {name: torch.where(flip, mirrored[name][chosen], batch.labels[name]) for name in mirrored}
        return _loss(network, features_of(augment(pictures, training.jitter)), labels, training)

    schedule = Schedule(
        max(round(training.epochs * len(data) / training.batch), 1), training.learning_rate, 0.05
    )
    job = (
        settings.model_dump()
        | training.model_dump(mode="json")
        | {"data": digest(data.pixels, *data.labels.values())}
    )
    optimise(network, loss_at, schedule, output=output, save=network.save, job=job)
    return network.requires_grad_(False)


def score(
    function: AttributeFunction, data: LabelledPictures, attributes: Sequence[Attribute], device: torch.device
) -> dict[str, dict[str, float]]:
    """How well a function reads labelled pictures, by the usual measure for each kind of attribute."""
    with torch.no_grad():
        chunks = [function(data[chunk].pictures().to(device)) for chunk in torch.arange(len(data)).split(16)]
    scores = {}
    for attribute in attributes:
        if attribute.name in data.labels and attribute.name in chunks[0]:
            labels = data.labels[attribute.name]
            readings = torch.cat([chunk[attribute.name] for chunk in chunks]).cpu().view_as(labels)
            known = labels.isfinite().all(1)
            if known.any():
                scores[attribute.name] = attribute.agreement(readings[known].tolist(), labels[known].tolist())
    return scores


def _standardise(network: AttributeNetwork, labels: Readings) -> None:
    centres, spreads = network.by_name(network.centre), network.by_name(network.spread)
    for name, coding in network.codings.items():
        codes = coding.encode(labels[name][labels[name].isfinite().all(1)])
        if coding.standardised:
            centres[name].copy_(codes.mean(0))
            spreads[name].copy_(codes.std(0, correction=0).clamp_min(1e-3))


def _loss(
    network: AttributeNetwork, features: Tensor, labels: Readings, training: AttributeTraining
) -> Tensor:
    codes, spreads = network.codes(features), network.by_name(network.spread)
    total = features.new_zeros(())
    for name, coding in network.codings.items():
        label = labels[name].to(features.device)
        each = coding.loss(codes[name], label.nan_to_num(), spreads[name]) * label.isfinite().all(1)
        total = total + training.weights.get(name, 1.0) * each.mean()
    return total
