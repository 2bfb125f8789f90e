"""One stage of a generator's training: it must satisfy a critic, and stay true to what its codes stand for."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings
from styleflow_core.networks.precision import training_precision
from styleflow_core.storage.tensors import load_tensors, save_tensors
from styleflow_core.training import workers
from styleflow_core.training.estimates import timed
from styleflow_core.training.generator.critic import Critic, Features, View
from styleflow_core.training.generator.muon import Muon
from styleflow_core.training.loop import Schedule, optimise

KIND = "generator stage"


@dataclass(frozen=True)
class Stage:
    steps: int
    height: int
    batch: int
    adversarial: float
    learning_rate: float
    views: Sequence[View]
    anneal: bool = False
    averaging: float = 0.1
    """How fast the running average of the weights, which is what is kept, follows them."""
    critic_rate: float = 0.08
    """As a multiple of `learning_rate`."""
    deep: bool = False
    """A larger critic, which also sees the pixels, through changes of colour and holes. It suits a GPU."""


class Lesson(NamedTuple):
    photos: Tensor
    """Real pictures in −1…1, at the stage's height."""
    ws: Tensor
    """What to draw. There may be more codes than photos."""
    labels: Tensor
    """Of each code, and so of the photo in the same place."""


class Pupil(nn.Module):
    """A generator, and whatever is trained with it. Its mapping is set, not trained."""

    def __init__(self, settings: StyleGAN2Settings) -> None:
        super().__init__()
        self.generator = StyleGAN2(settings)
        self.generator.mapping.requires_grad_(False)
        for name, weight in self.generator.named_parameters():
            if name.endswith("to_rgb.weight"):
                nn.init.normal_(weight, std=0.05)
            elif name.endswith("style.weight"):
                nn.init.normal_(weight, std=0.5)

    def infidelity(self, lesson: Lesson, drawn: Tensor, real: list[Tensor], fake: list[Tensor]) -> Tensor:
        """How far the drawings are from what they should show: by default, their photos."""
        count = len(lesson.photos)
        unlike = [1 - F.cosine_similarity(f[:count], r).mean() for f, r in zip(fake, real, strict=True)]
        return 1.5 * torch.stack(unlike).mean() + 0.7 * F.l1_loss(drawn[:count], lesson.photos)


P = TypeVar("P", bound=Pupil)


def train_stage(
    pupil: P, next_lesson: Callable[[], Lesson], stage: Stage, output: Path, start: Path | None = None
) -> P:
    """Gives the running average of `pupil`. `start` is the stage before. A finished stage is only read."""
    average = copy.deepcopy(pupil).requires_grad_(False)
    if not output.exists():
        _train(pupil, average, next_lesson, stage, output, start)
    tensors = load_tensors(output, KIND)[0]
    average.load_state_dict({name: tensors[f"average.{name}"] for name in average.state_dict()})
    return average.eval()


def step_seconds(pupil: Pupil, lesson: Lesson, stage: Stage) -> float:
    """On this machine. It spoils `pupil`'s weights."""
    contest = _Contest(pupil, lesson.photos, lesson.labels.shape[1], stage)
    optimisers = _optimisers(pupil, contest.critic, stage)

    def step() -> Tensor:
        (loss := contest(*lesson)).backward()
        for optimiser in optimisers:
            optimiser.step()
        return loss

    return timed(step)


def _train(
    pupil: Pupil,
    average: Pupil,
    next_lesson: Callable[[], Lesson],
    stage: Stage,
    output: Path,
    start: Path | None,
) -> None:
    torch.manual_seed(0)
    with torch.no_grad():
        trials = [next_lesson() for _ in range(max(64 // stage.batch, 1))]
    contest = _Contest(pupil, torch.cat([trial.photos for trial in trials]), trials[0].labels.shape[1], stage)
    trained = nn.ModuleDict({"pupil": pupil, "average": average, "critic": contest.critic})
    if start:
        own = trained.state_dict()  # the critic's fine heads begin anew at a new size
        kept = {name: t for name, t in load_tensors(start, KIND)[0].items() if t.shape == own[name].shape}
        trained.load_state_dict(kept, strict=False)
    photos, ws, labels = trials[0]
    if photos.is_cuda:  # launching thousands of small kernels would take longer than running them
        torch.cuda.make_graphed_callables(
            contest, (photos, ws.requires_grad_(), labels), allow_unused_input=True
        )

    def loss_at(step: int) -> Tensor:
        _follow(average, pupil, stage.averaging)
        # Running statistics lag by as much as the weights move, so they must stand still while those slow down.
        pupil.train(not stage.anneal)
        torch.manual_seed(hash((step, workers.rank(), stage.height, stage.steps)) % 2**31)
        pupil.generator.redraw_noise()
        return contest(*next_lesson())

    optimise(
        trained,
        loss_at,
        Schedule(stage.steps, stage.learning_rate, anneal=stage.anneal),
        output=output,
        save=lambda path: save_tensors(path, KIND, trained.state_dict(), {}),
        job=asdict(stage),
        optimisers=_optimisers(pupil, contest.critic, stage),
    )


class _Contest(nn.Module):
    """The pupil's loss plus the critic's, each reaching only its own weights. They share one pass of the backbones."""

    def __init__(self, pupil: Pupil, photos: Tensor, label_width: int, stage: Stage) -> None:
        super().__init__()
        self.pupil, self.stage, self.features = pupil, stage, Features(photos, stage.views)
        self.critic = Critic(self._levels(photos[:1]), label_width, deep=stage.deep).to(photos.device)

    def forward(self, photos: Tensor, ws: Tensor, labels: Tensor) -> Tensor:
        with training_precision(ws.device):
            drawn = self.pupil.generator.early_output(ws, self.stage.height)
        dice, count = torch.rand(len(drawn), 7, 1, 1, device=ws.device) - 0.5, len(photos)
        real, fake = (self._levels(_varied(x, dice[: len(x)], self.stage.deep)) for x in (photos, drawn))
        loss = self.pupil.infidelity(Lesson(photos, ws, labels), drawn, real, fake)
        if not self.stage.adversarial:
            return loss
        both = [torch.cat([r, f.detach()]) for r, f in zip(real, fake, strict=True)]
        verdicts = self.critic(both, torch.cat([labels[:count], labels]))
        telling = [F.relu(1 - v[:count]).mean() + F.relu(1 + v[count:]).mean() for v in verdicts]
        fixed = {name: parameter.detach() for name, parameter in self.critic.named_parameters()}
        fooling = [F.softplus(-v).mean() for v in functional_call(self.critic, fixed, (fake, labels))]
        return loss + 0.1 * torch.stack(telling).mean() + self.stage.adversarial * torch.stack(fooling).mean()

    def _levels(self, pictures: Tensor) -> list[Tensor]:
        pixels = [4 * pictures.contiguous(memory_format=torch.channels_last)] if self.stage.deep else []
        return self.features(pictures) + pixels


def _varied(pictures: Tensor, dice: Tensor, strongly: bool) -> Tensor:
    """Differentiable augmentation (Zhao et al. 2020). Shifts keep the backbones' strides from printing a pattern."""
    down, across = (torch.linspace(-1, 1, side, device=dice.device) for side in pictures.shape[2:])
    right, lower, brightness, saturation, contrast, hole_x, hole_y = dice.split(1, 1)
    grid = torch.stack(torch.broadcast_tensors(across + right / 4, down[:, None] + lower / 4), -1)[:, 0]
    x = F.grid_sample(pictures, grid, "nearest", "border", align_corners=True)
    if not strongly:
        return x
    x = x + 0.5 * brightness + saturation * (x - x.mean(1, keepdim=True))
    x = x + 0.6 * contrast * (x - x.mean((1, 2, 3), keepdim=True))
    return x * (((across - 2 * hole_x).abs() > 0.3) | ((down[:, None] - 2 * hole_y).abs() > 0.35))


def _optimisers(pupil: Pupil, critic: Critic, stage: Stage) -> list[torch.optim.Optimizer]:
    """The generator's weights are stored at unit variance, so they take far larger steps than the others."""
    momentum = 0.7 if stage.adversarial else 0.9
    layers = dict(pupil.generator.blocks.named_parameters())  # type: ignore[attr-defined]
    matrices = [p for name, p in layers.items() if p.ndim > 1 and not name.endswith("to_rgb.weight")]
    others = [
        p for name, p in pupil.named_parameters() if p.requires_grad and not name.startswith("generator.")
    ]
    groups = [
        {"params": [pupil.generator.constant], "lr": 2.0},
        {"params": [p for p in layers.values() if all(p is not matrix for matrix in matrices)], "lr": 0.2},
        {"params": others, "lr": 0.04},
        {"params": list(critic.parameters()), "lr": stage.critic_rate, "betas": (0.0, 0.99)},
    ]
    return [Muon(matrices, 1.0, momentum, 0.02), torch.optim.Adam(groups, betas=(momentum, 0.99), fused=True)]


@torch.no_grad()
def _follow(average: nn.Module, pupil: nn.Module, rate: float) -> None:
    torch._foreach_lerp_(list(average.parameters()), list(pupil.parameters()), rate)
    torch._foreach_copy_(list(average.buffers()), list(pupil.buffers()))
