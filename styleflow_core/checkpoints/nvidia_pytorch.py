"""NVIDIA's PyTorch pickles, and a generator saved alone in that form, as PTI saves its tuned one."""

from typing import Any

import torch
from torch import Tensor

from styleflow_core.checkpoints.assembly import CONDITIONAL, assemble_stylegan2
from styleflow_core.checkpoints.pickles import Record
from styleflow_core.checkpoints.reader import Unsupported
from styleflow_core.checkpoints.values import renamed
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.networks.generators.stylegan2_layers import TAPS

MOST_MODULES, LONGEST_NAME = 2000, 200  # a pickle can make a module its own child

_RENAMES = {
    r"^mapping\.fc": "mapping.layers.",
    r"^mapping\.w_avg": "w_avg",
    r"^synthesis\.b4\.const": "constant",
    **{rf"^synthesis\.b{4 << i}\.": f"blocks.{i}." for i in range(12)},
    r"\.conv0\.": ".up.",
    r"\.conv1\.": ".conv.",
    r"\.torgb\.": ".to_rgb.",
    r"\.affine\.": ".style.",
    r"\.skip\.weight": ".shortcut",
    r"\.noise_const": ".noise",
}


def load(content: Any) -> Generator | None:
    if isinstance(content, dict):
        content = content.get("G_ema") or content.get("G")
    if not _is_module(content) or "synthesis" not in content.state["_modules"]:
        return None
    modules = _modules(content)
    if "synthesis.input." in modules:
        raise Unsupported("a StyleGAN3 generator")
    if modules[""].get("c_dim"):
        raise Unsupported(CONDITIONAL)
    tensors: dict[str, Tensor] = {
        prefix + name: tensor
        for prefix, state in modules.items()
        for name, tensor in (state["_parameters"] | state["_buffers"]).items()
        if tensor is not None
    }
    first, mapping = modules["synthesis.b4.conv1."], modules["mapping.fc0."]
    if {first.get("activation", "lrelu"), mapping.get("activation", "lrelu")} != {"lrelu"}:
        raise Unsupported("a generator trained with an unusual `activation`")
    usual = torch.outer(*[torch.tensor(TAPS)] * 2) / 4
    for name, tensor in tensors.items():
        if name.endswith(".resample_filter") and not torch.equal(tensor.float(), usual):
            raise Unsupported("a generator trained with an unusual `resample_filter`")
    return assemble_stylegan2(
        renamed(tensors, _RENAMES), clamp=first.get("conv_clamp"), mapping_rate=mapping.get("bias_gain", 0.01)
    )


def _is_module(value: Any) -> bool:
    return isinstance(value, Record) and isinstance(value.state, dict) and "_modules" in value.state


def _modules(root: Record) -> dict[str, dict[str, Any]]:
    """Each module's attributes, under the prefix of its tensors' names."""
    found = [("", root.state)]
    for prefix, state in found:
        found += [
            (f"{prefix}{name}.", child.state)
            for name, child in state["_modules"].items()
            if _is_module(child)
        ]
        if len(found) > MOST_MODULES or len(prefix) > LONGEST_NAME:
            raise ValueError("too many modules")
    return dict(found)
