"""SAM 2 (Ravi et al. 2024) knows where things end, but not what they are. It is pointed at regions that were named."""

import numpy as np
import torch
from torch import Tensor

from styleflow_core.plugin import blur, erode, ramp, resize

REPOSITORY, SIDE = "facebook/sam2.1-hiera-small", 640
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PROMPTS, INSIDE, OUTSIDE = 4, 6, 4  # so many tries, each with so many points
AGREEMENT = 0.4, 0.7  # intersection over union with the rough mask, between which an answer comes to count
SURE = 5  # in logits


class Outliner:
    def __init__(self) -> None:
        from transformers import Sam2Config, Sam2Model

        config = Sam2Config.from_pretrained(REPOSITORY)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
        self.network = Sam2Model.from_pretrained(REPOSITORY, config=config, dtype=torch.float32)

    @torch.no_grad()
    def __call__(self, picture: Tensor, rough: Tensor, unsure: Tensor) -> Tensor:
        """For each `rough` mask (1, n, h, w), logits of the thing that it marks. They are 0 where SAM saw none.

        It is given no points where the masks are `unsure`.
        """
        mean, deviation = (torch.tensor(each).view(3, 1, 1) for each in (MEAN, DEVIATION))
        pixels = ((resize(picture, (SIDE, SIDE)) + 1) / 2 - mean) / deviation
        embeddings = self.network.get_image_embeddings(pixels)
        masks, unsure = (resize(each, (SIDE // 4,) * 2) for each in (rough, unsure))
        found = [self._outline(embeddings, mask, unsure) for mask in masks.split(1, 1)]
        return resize(torch.cat(found, 1), (rough.shape[2], rough.shape[3]))

    def _outline(self, embeddings: list[Tensor], rough: Tensor, unsure: Tensor) -> Tensor:
        inside = erode(rough - unsure, 2).clamp_min(0)
        outside = erode(1 - rough.maximum(unsure), 5) * ramp(blur(rough, 12), 0.01, 0.03)
        if inside.max() < 0.6 or outside.max() < 0.5:
            return torch.zeros_like(rough)
        random = np.random.default_rng(0)
        points = [_points(inside**8, INSIDE, random), _points(outside**4, OUTSIDE, random)]
        labels = torch.tensor([1] * INSIDE + [0] * OUTSIDE).expand(1, PROMPTS, -1)
        answers = self.network(
            image_embeddings=embeddings,
            input_points=4 * torch.cat(points, 1)[None] + 2,
            input_labels=labels,
        ).pred_masks.flatten(0, 2)
        masks, wanted = answers > 0, rough[0] > 0.5
        overlaps, best = ((masks & wanted).sum((1, 2)) / (masks | wanted).sum((1, 2))).topk(PROMPTS // 2)
        trust = ramp(overlaps, *AGREEMENT).view(-1, 1, 1)
        return (trust * answers[best].clamp(-SURE, SURE)).mean(0)[None, None]


def _points(weights: Tensor, count: int, random: np.random.Generator) -> Tensor:
    """(PROMPTS, count, 2), across and down."""
    chances = weights.flatten().double().clamp_min(0).numpy()
    chosen = random.choice(len(chances), (PROMPTS, count), p=chances / chances.sum())
    return torch.from_numpy(np.stack(divmod(chosen, weights.shape[3])[::-1], 2)).float()
