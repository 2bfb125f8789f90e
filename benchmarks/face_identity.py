"""The evaluation again, with DINOv2 in place of dlib, which the residual correction was fitted to.

python benchmarks/face_identity.py JUDGE.safetensors DATA OUTPUT
"""

from pathlib import Path

import typer
from torch import Tensor
from torch.nn import functional as F

import styleflow_core as styleflow
from styleflow_core.domain.registry import installed
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.networks.resizing import resize

SIZE = (224, 224)


class Features:
    """The mean of DINOv2's patch features, at unit length. It describes the whole picture, not only the person."""

    threshold = 0.0  # it has none

    def __init__(self) -> None:
        self.backbone = build_backbone("vit_small_patch14_dinov2.lvd142m", SIZE, pretrained=True).eval()

    def __call__(self, pictures: Tensor, /) -> Tensor:
        patches = self.backbone(resize(pictures, SIZE))[-1].flatten(2).transpose(1, 2)
        return F.normalize(F.layer_norm(patches, patches.shape[2:]).mean(1))


def main(judge: Path, data: Path, output: Path, seeds: int = 40, baseline: str = "interfacegan") -> None:
    faces = styleflow.load(installed().get("faces").model_copy(update={"identity": Features}), device="cpu")
    report = styleflow.evaluate(
        faces,
        output,
        judge=["dpr", judge],
        seeds=seeds,
        ablation_seeds=0,
        rivals=[baseline],
        pictures="full",
        data=data,
    )
    for verdict in report.verdicts:
        print(
            f"{verdict.edit}, {verdict.measure}: {verdict.ours:.3f} against {verdict.theirs:.3f}, {verdict.outcome}"
        )


if __name__ == "__main__":
    typer.run(main)
