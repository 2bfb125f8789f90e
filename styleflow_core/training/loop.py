"""The training loop of every network: progress, a schedule, many workers, and resuming after a kill."""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer
from tqdm import tqdm

from styleflow_core.errors import StyleFlowError
from styleflow_core.storage.tensors import digest as digest
from styleflow_core.storage.tensors import load_tensors, save_tensors
from styleflow_core.training import workers

KIND = "training state"
SAVE_EVERY_SECONDS = 20.0


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float = 0.0
    anneal: bool = True

    def rate_at(self, step: int) -> float:
        if not self.anneal:
            return self.learning_rate
        warm_up = min(1.0, (step + 1) / (0.04 * self.steps))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2


def optimise(
    module: nn.Module,
    loss_at: Callable[[int], Tensor],
    schedule: Schedule,
    *,
    output: Path,
    save: Callable[[Path], None],
    job: Mapping[str, Any],
    optimisers: Sequence[Optimizer] = (),
) -> None:
    """Train, then `save(output)`. The state lies beside `output` meanwhile, and the same `job` resumes from it.

    Each step has its own seed, so a resumed run ends where an unbroken one would. `optimisers` take the place of
    AdamW, and their own learning rates are multiplied by the schedule's.
    """
    state_path = output.with_name(output.name + ".state")
    identity = json.loads(json.dumps({**job, **vars(schedule)}))
    trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
    optimisers = optimisers or [_adam(trained, schedule.weight_decay)]
    paces = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    first = _resume(state_path, identity, module, optimisers) if state_path.exists() else 0
    saved_at, smoothed = time.monotonic(), None
    steps = range(first, schedule.steps)
    bar = tqdm(steps, output.name, schedule.steps, initial=first, mininterval=1, disable=workers.rank() > 0)
    module.train()
    for step in bar:
        for group, pace in paces:
            group["lr"] = pace * schedule.rate_at(step)
        module.zero_grad()
        with seeded(step * workers.count() + workers.rank()):
            loss = loss_at(step)
            loss.backward()
        workers.average(p.grad for p in trained if p.grad is not None)
        if not nn.utils.clip_grad_norm_(trained, 5.0).isfinite():
            raise StyleFlowError(f"Training diverged at step {step}. Lower the learning rate.")
        for optimiser in optimisers:
            optimiser.step()
        smoothed = loss.item() if smoothed is None else 0.98 * smoothed + 0.02 * loss.item()
        bar.set_postfix(loss=f"{smoothed:.4g}", refresh=False)
        if workers.rank() == 0 and time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
            _save(state_path, identity, step + 1, module, optimisers)
            saved_at = time.monotonic()
    module.eval()
    if workers.rank() == 0:
        save(output)
        state_path.unlink(missing_ok=True)
    workers.wait_for_all()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, and leave the caller's random numbers alone."""
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(devices):
        torch.default_generator.manual_seed(seed)
        if devices:
            torch.cuda.manual_seed(seed)
        yield


def batch_at(step: int, samples: int, batch: int) -> Tensor:
    """This worker's indices for a step, going through the samples in a new order each epoch."""
    batch = min(batch, samples)
    epoch, position = divmod(step, samples // batch)
    order = torch.randperm(samples, generator=torch.Generator().manual_seed(epoch))
    return order[position * batch : (position + 1) * batch][workers.rank() :: workers.count()]


def _adam(trained: Sequence[nn.Parameter], weight_decay: float) -> Optimizer:
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": weight_decay},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return AdamW(groups, lr=1.0, betas=(0.9, 0.99), fused=True)


def _parameters_of(optimisers: Sequence[Optimizer]) -> list[tuple[Optimizer, Tensor]]:
    return [(o, parameter) for o in optimisers for group in o.param_groups for parameter in group["params"]]


def _save(path: Path, identity: Any, step: int, module: nn.Module, optimisers: Sequence[Optimizer]) -> None:
    tensors = {f"module/{name}": tensor for name, tensor in module.state_dict().items()}
    for index, (optimiser, parameter) in enumerate(_parameters_of(optimisers)):
        tensors |= {f"{index}/{name}": tensor for name, tensor in optimiser.state.get(parameter, {}).items()}
    save_tensors(path, KIND, tensors, {"job": identity, "step": step})


def _resume(path: Path, identity: Any, module: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    tensors, details = load_tensors(path, KIND)
    if details["job"] != identity:
        raise StyleFlowError(
            f"{path} is an unfinished run with other settings or data. Delete it to start anew."
        )
    owned: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        owner, _, name = key.partition("/")
        owned.setdefault(owner, {})[name] = tensor
    module.load_state_dict(owned["module"])
    for index, (optimiser, parameter) in enumerate(_parameters_of(optimisers)):
        for name, stored in owned.get(str(index), {}).items():
            # The fused step needs each parameter's own layout.
            like = torch.empty_like(parameter) if stored.shape == parameter.shape else parameter.new_empty(())
            optimiser.state[parameter][name] = like.copy_(stored)
    return details["step"]
