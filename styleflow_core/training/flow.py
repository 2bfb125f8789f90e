"""Train a flow on a data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.frozen import Frozen
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.attribute_flow import AttributeFlow, codings_of
from styleflow_core.flow.cnf import ConditionalFlow, FlowSettings, Solver
from styleflow_core.flow.objectives import likelihood_loss, matching_loss
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.loop import Schedule, batch_at, digest, optimise, seeded

FEWEST_SAMPLES = 20


class FlowTraining(Frozen):
    objective: Literal["matching", "likelihood"] = "matching"
    """`likelihood` brings the paper's layout and settings with it: raw attributes, batches of 5, no annealing."""
    epochs: float | None = None
    batch: int | None = None
    layers: int = 4
    learning_rate: float = 1e-3
    weight_decay: float = 0.1
    solver_steps: int | None = None
    """Midpoint steps, in place of the objective's own solver. They make `likelihood` several times cheaper."""


def train_flow(
    data: Dataset, attributes: Sequence[Attribute], training: FlowTraining, output: Path, device: torch.device
) -> tuple[AttributeFlow, float]:
    """The flow, and its log-likelihood in nats on a twentieth of the samples (at most 500), held out."""
    attributes = [attribute for attribute in attributes if attribute.name in data.readings]
    if len(data.w) < FEWEST_SAMPLES or not attributes:
        raise StyleFlowError(
            f"A flow needs at least {FEWEST_SAMPLES} samples labelled with the domain's attributes."
        )
    as_published = training.objective == "likelihood"
    settings = FlowSettings(
        width=data.w.shape[1],
        conditions=sum(coding.width for coding in codings_of(attributes, raw=as_published).values()),
        hidden=(max(data.w.shape[1], 64),) * (training.layers - 1),
        whitened=not as_published,
        solver=Solver(steps=training.solver_steps or (None if as_published else 4)),
    )
    with seeded(0):
        flow = AttributeFlow(ConditionalFlow(settings), attributes, data.signature, raw=as_published)
    w, a = data.w[_held_out(data) :], flow.condition(data.readings)[_held_out(data) :]
    flow.cnf.fit_normalisation(w, a)
    flow.remember(w, a)
    flow.to(device)
    batch = training.batch or (5 if as_published else 256)
    epochs = training.epochs or (10 if as_published else 20)
    loss = likelihood_loss if as_published else matching_loss
    if not as_published:
        flow.cnf.requires_grad_(False).field.requires_grad_(True)

    def loss_at(step: int) -> Tensor:
        chosen = batch_at(step, len(w), batch)
        return loss(flow.cnf, w[chosen].to(device), a[chosen].to(device))

    steps = max(round(epochs * len(w) / batch), 1)
    schedule = Schedule(
        steps, training.learning_rate, 0 if as_published else training.weight_decay, not as_published
    )
    optimise(
        flow,
        loss_at,
        schedule,
        output=output,
        save=flow.save,
        job=training.model_dump() | {"data": digest(w, a)},
    )
    return flow.requires_grad_(False), held_out_likelihood(flow, data)


def held_out_likelihood(flow: AttributeFlow, data: Dataset) -> float:
    unseen = (x[: _held_out(data)].to(flow.bounds.device) for x in (data.w, flow.condition(data.readings)))
    with seeded(0), torch.no_grad():
        return flow.cnf.log_likelihood(*unseen, tolerance=1e-4).mean().item()


def _held_out(data: Dataset) -> int:
    return min(len(data.w) // 20, 500)
