"""How much sooner flow matching reaches the held-out likelihood of the paper's objective and settings.

    python benchmarks/flow_training.py DATA [--epochs 10]

The paper's ten epochs take hours, so the default runs a fiftieth of one.
"""

import tempfile
from pathlib import Path

import torch
import typer
from timing import timed

from styleflow_core.domain.registry import installed
from styleflow_core.training.dataset import read_dataset
from styleflow_core.training.flow import FlowTraining, held_out_likelihood, train_flow

OUR_EPOCHS = (0.1, 1, 4, 20)


def main(data: Path, epochs: float = 0.02, domain: str = "faces") -> None:
    dataset, attributes = read_dataset(data), installed().get(domain).attributes

    def train(training: FlowTraining) -> tuple[float, float]:
        """Seconds, without those for scoring it, and nats."""
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "flow.safetensors")
            seconds, (flow, nats) = timed(
                lambda: train_flow(dataset, attributes, training, output, torch.device("cpu"))
            )
        return seconds - timed(lambda: held_out_likelihood(flow, dataset))[0], nats

    train(FlowTraining(epochs=1e-6))  # the first optimiser imports much of torch
    theirs, target = train(FlowTraining(objective="likelihood", epochs=epochs))
    print(f"the paper's, {epochs:g} epochs of {len(dataset.w)} samples: {target:.1f} nats in {theirs:.1f} s")
    for our_epochs in OUR_EPOCHS:
        ours, nats = train(FlowTraining(epochs=our_epochs))
        verdict = f"{theirs / ours:.0f} times sooner" if nats >= target else "not there yet"
        print(f"ours, {our_epochs:g} epochs: {nats:.1f} nats in {ours:.2f} s, {verdict}")
        if nats >= target:
            break


if __name__ == "__main__":
    typer.run(main)
