"""Random weights for an e4e encoder."""

import torch

STAGE_STARTS = (0, 3, 7, 21)


def random_state(base, heads):
    """An encoder's tensors, for `base` channels in its first stage. Heads share kernels, to keep files small."""
    torch.manual_seed(0)
    state, width = {}, 8 * base

    def conv(name, outputs, inputs, side):
        state[f"{name}.weight"] = torch.randn(outputs, inputs, side, side) / (side * inputs**0.5)

    def norm(name, channels):
        state.update({f"{name}.{part}": 0.5 + torch.rand(channels) / 2 for part in ("weight", "running_var")})
        state.update({f"{name}.{part}": torch.randn(channels) / 10 for part in ("bias", "running_mean")})

    conv("input_layer.0", base, 3, 3)
    norm("input_layer.1", base)
    state["input_layer.2.weight"], outputs = torch.rand(base), base
    for unit in range(24):
        inputs, outputs = outputs, outputs * (2 if unit in STAGE_STARTS[1:] else 1)
        name = f"body.{unit}.res_layer"
        norm(f"{name}.0", inputs)
        conv(f"{name}.1", outputs, inputs, 3)
        state[f"{name}.2.weight"] = torch.rand(outputs)
        conv(f"{name}.3", outputs, outputs, 3)
        norm(f"{name}.4", outputs)
        conv(f"{name}.5.fc1", outputs // min(base, 16), outputs, 1)
        conv(f"{name}.5.fc2", outputs, outputs // min(base, 16), 1)
        if inputs != outputs:
            conv(f"body.{unit}.shortcut_layer.0", outputs, inputs, 1)
            norm(f"body.{unit}.shortcut_layer.1", outputs)
    for name, inputs in (("latlayer1", 4 * base), ("latlayer2", 2 * base)):
        conv(name, width, inputs, 1)
        state[f"{name}.bias"] = torch.randn(width)
    kernel = torch.randn(width, width, 3, 3) / (2 * width**0.5)
    for head in range(heads):
        for i in range(4 if head < 3 else 5 if head < 7 else 6):
            name = f"styles.{head}.convs.{2 * i}"
            state[f"{name}.weight"], state[f"{name}.bias"] = kernel, torch.randn(width) / 10
        state[f"styles.{head}.linear.weight"] = torch.randn(width, width)
        state[f"styles.{head}.linear.bias"] = torch.randn(width)
    return state
