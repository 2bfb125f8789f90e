"""Teach the generator to draw each photo from its code, and to draw new codes convincingly."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from styleflow_cars.layout import HEIGHT, WIDTH
from styleflow_cars.recipe.codes import FORM_WIDTH, LOOK_WIDTH, SHAPE_WIDTH, TINT_WIDTH, Codes, harmonics
from styleflow_cars.recipe.critic import Critic, Features
from styleflow_cars.recipe.muon import Muon
from styleflow_cars.recipe.prior import SPREAD
from styleflow_core.plugin import (
    Schedule,
    StyleGAN2,
    StyleGAN2Settings,
    load_tensors,
    optimise,
    quick_precision,
    resize,
    save_tensors,
)

KIND = "car painter"
SETTINGS = StyleGAN2Settings(
    channels=(256, 224, 128, 80, 32, 16),
    constant_size=(4, 6),
    z_dim=3 + SHAPE_WIDTH + TINT_WIDTH,
    w_dim=128,
    mapping_depth=4,
    mapping_width=512,
    mapping_rate=1,
    normalise_z=False,
)
SLOPE = 0.2  # the mapping network's own, so that it can hold the embedding exactly
FORM_SHARE = 96  # of w's coordinates; the look has the rest
LAST_FORM_ROWS = (5, 8)  # style mixing parts the rows somewhere in this range


@dataclass(frozen=True)
class Stage:
    steps: int
    height: int
    batch: int
    invented: int
    """Pictures of new codes in each step, which only the critic judges."""
    adversarial: float
    learning_rate: float
    anneal: bool = False
    forgetting: float = 0
    """Up to this share of a photo's components is lost, so that codes between the photos' draw clean cars too."""


class Painter(nn.Module):
    """The generator, with a small network from codes to w where its mapping will be."""

    def __init__(self, settings: StyleGAN2Settings = SETTINGS) -> None:
        super().__init__()
        self.generator = StyleGAN2(settings)
        self.form = _Embedding(FORM_WIDTH, FORM_SHARE)
        self.look = _Embedding(LOOK_WIDTH, settings.w_dim - FORM_SHARE)
        for name, weight in self.generator.named_parameters():
            if name.endswith("to_rgb.weight"):
                nn.init.normal_(weight, std=0.05)
            elif name.endswith("style.weight"):
                nn.init.normal_(weight, std=0.5)

    def embed(self, codes: Codes) -> Tensor:
        return torch.cat([self.form(codes.form()), self.look(codes.look())], 1)

    def mixed(self, w: Tensor) -> Tensor:
        """W+ whose early rows have another picture's look, and whose late rows another's form.

        The picture must still match the photo, so form and look come to live in separate rows.
        """
        parting = torch.randint(*LAST_FORM_ROWS, (len(w), 1, 1))
        early = torch.arange(self.generator.rows)[:, None] <= parting
        own = (early == (torch.arange(w.shape[1]) < FORM_SHARE)) | (torch.rand(len(w), 1, 1) < 0.5)
        return torch.where(own, w[:, None], w.roll(1, 0)[:, None])


class _Embedding(nn.Module):
    mean: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.straight = nn.Linear(inputs, outputs, bias=False)
        self.inner, self.outer = nn.Linear(inputs, 192), nn.Linear(192, outputs, bias=False)
        self.register_buffer("mean", torch.zeros(outputs))

    def forward(self, codes: Tensor) -> Tensor:
        w = 1.5 * (self.straight(codes) + self.outer(F.leaky_relu(self.inner(codes), SLOPE)))
        if self.training:
            self.mean.lerp_(w.detach().mean(0), 0.02)
        return w - self.mean


def load_painter(path: Path) -> Painter:
    """The running average of a finished stage's weights."""
    tensors, details = load_tensors(path, KIND)
    painter = Painter(StyleGAN2Settings(**details))
    painter.load_state_dict(_within("average.", tensors))
    return painter.eval().requires_grad_(False)


def train_stage(
    pixels: Tensor,
    codes: Codes,
    stage: Stage,
    start: Path | None,
    output: Path,
    settings: StyleGAN2Settings = SETTINGS,
) -> None:
    """`pixels` are the staged photos as bytes, all facing left. `start` is the stage before."""
    size = (stage.height, stage.height * WIDTH // HEIGHT)
    torch.manual_seed(0)
    examples = resize(pixels[:64] / 127.5 - 1, size)
    features = Features(examples)
    painter, critic = Painter(settings), Critic(features(examples[:1]), _labels(codes[:1]).shape[1])
    average = copy.deepcopy(painter).requires_grad_(False)
    trained = nn.ModuleDict({"painter": painter, "average": average, "critic": critic})
    if start:
        own = trained.state_dict()  # the critic's fine heads begin anew at a new size
        kept = {name: t for name, t in load_tensors(start, KIND)[0].items() if t.shape == own[name].shape}
        trained.load_state_dict(kept, strict=False)
    chances = _chances(codes)

    def loss_at(step: int) -> Tensor:
        _follow(average, painter, 0.03 if stage.anneal else 0.1)
        # The running mean of w lags by as much as the weights move, so it must stand still while they slow down.
        painter.train(not stage.anneal)
        torch.manual_seed(hash((step, stage.height, stage.steps)) % 2**31)  # each stage has its own batches
        chosen = torch.multinomial(chances, stage.batch + stage.invented, replacement=True)
        flip = torch.rand(len(chosen)) < 0.5
        photos = resize(pixels[chosen[: stage.batch]] / 127.5 - 1, size)
        photos = torch.where(flip[: stage.batch, None, None, None], photos.flip(3), photos)
        batch = _loosened(codes[chosen].mirrored(flip), stage)
        # Truncation and edits move w along its radius, which the generator should not mind.
        w = painter.embed(batch) * torch.empty(len(chosen), 1).uniform_(0.9, 1.2)
        painter.generator.redraw_noise()
        with quick_precision(w.device):
            drawn = painter.generator.early_output(painter.mixed(w), stage.height)

        shift = torch.randint(stage.height // 8, (2,)).tolist()
        real, fake = features(_shifted(photos, *shift)), features(_shifted(drawn, *shift))
        likeness = [
            1 - F.cosine_similarity(f[: stage.batch], r).mean() for f, r in zip(fake, real, strict=True)
        ]
        loss = 1.5 * torch.stack(likeness).mean() + 0.7 * F.l1_loss(drawn[: stage.batch], photos)
        if not stage.adversarial:
            return loss
        return loss + _contest(critic, real, fake, _labels(batch), stage.adversarial)

    optimise(
        trained,
        loss_at,
        Schedule(stage.steps, stage.learning_rate, anneal=stage.anneal),
        output=output,
        save=lambda path: save_tensors(path, KIND, trained.state_dict(), settings.model_dump()),
        job=vars(stage),
        optimisers=_optimisers(painter, critic, momentum=0.7 if stage.adversarial else 0.9),
    )


def _contest(critic: Critic, real: list[Tensor], fake: list[Tensor], labels: Tensor, weight: float) -> Tensor:
    """The critic's loss and the generator's, each reaching only its own weights."""
    count = len(real[0])
    both = [torch.cat([r, f.detach()]) for r, f in zip(real, fake, strict=True)]
    verdicts = critic(both, torch.cat([labels[:count], labels]))
    telling = [F.relu(1 - v[:count]).mean() + F.relu(1 + v[count:]).mean() for v in verdicts]
    fixed = {name: parameter.detach() for name, parameter in critic.named_parameters()}
    fooling = [F.softplus(-v).mean() for v in functional_call(critic, fixed, (fake, labels))]
    return 0.1 * torch.stack(telling).mean() + weight * torch.stack(fooling).mean()


def _optimisers(painter: Painter, critic: Critic, momentum: float) -> list[torch.optim.Optimizer]:
    """The generator's weights are stored at unit variance, so they take far larger steps than the others."""
    layers = dict(painter.generator.blocks.named_parameters())  # type: ignore[attr-defined]
    matrices = [p for name, p in layers.items() if p.ndim > 1 and not name.endswith("to_rgb.weight")]
    rest = [p for p in layers.values() if all(p is not matrix for matrix in matrices)]
    groups = [
        {"params": [painter.generator.constant], "lr": 2.0},
        {"params": rest, "lr": 0.2},
        {"params": [*painter.form.parameters(), *painter.look.parameters()], "lr": 0.04},
        {"params": list(critic.parameters()), "lr": 0.08, "betas": (0.0, 0.99)},
    ]
    return [Muon(matrices, 1.0, momentum, 0.02), torch.optim.Adam(groups, betas=(momentum, 0.99), fused=True)]


def _chances(codes: Codes) -> Tensor:
    """Rare views, types and colours are drawn more often. A photo that lacks a label is drawn less."""
    nearby = (30 * ((codes.azimuth - codes.azimuth.T).cos() - 1)).exp().mean(1)
    chances = nearby**-0.6
    for labels in (codes.type, codes.color):
        weights = labels @ labels.mean(0).clamp_min(1e-3) ** -0.4
        chances = chances * weights.clamp_min(0.7)
    return chances


def _loosened(codes: Codes, stage: Stage) -> Codes:
    """Noise fills the gaps between the photos' codes. Past the photos there is nothing but noise."""
    count = len(codes.shape)
    kept = (0.97 - stage.forgetting * torch.rand(count, 1)) * (torch.arange(count)[:, None] < stage.batch)
    noise = (SPREAD if stage.forgetting else 0.85) * (1 - kept**2).sqrt()
    shape, tint = (kept * c + noise * torch.randn_like(c) for c in (codes.shape, codes.tint))
    return replace(codes, shape=shape, tint=tint)


def _labels(codes: Codes) -> Tensor:
    return torch.cat([harmonics(codes.azimuth, 3), 2 * codes.type, codes.color], 1)


def _shifted(pictures: Tensor, down: int, right: int) -> Tensor:
    """A moving grid keeps the backbones' strides from printing a pattern on the pictures."""
    reach = pictures.shape[2] // 16
    padded = F.pad(pictures, [reach] * 4, mode="replicate")
    return padded[:, :, down : down + pictures.shape[2], right : right + pictures.shape[3]]


@torch.no_grad()
def _follow(average: nn.Module, painter: nn.Module, rate: float) -> None:
    for mean, weight in zip(average.parameters(), painter.parameters(), strict=True):
        mean.lerp_(weight, rate)
    for kept, buffer in zip(average.buffers(), painter.buffers(), strict=True):
        kept.copy_(buffer)


def _within(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
