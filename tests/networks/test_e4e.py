import pytest
import torch
from e4e_tensors import STAGE_STARTS, random_state
from foreign_checkpoints import random_stylegan2, write_e4e, write_rosinality
from torch.nn import functional as F

from styleflow_core.checkpoints.encoders import load_encoder
from styleflow_core.errors import StyleFlowError


def plain_heads(state, x, rows):
    def conv(name, x, stride=1):
        kernel = state[f"{name}.weight"]
        return F.conv2d(x, kernel, state.get(f"{name}.bias"), stride, kernel.shape[2] // 2)

    def norm(name, x):
        return F.batch_norm(
            x, *(state[f"{name}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        )

    x, outputs = F.prelu(norm("input_layer.1", conv("input_layer.0", x)), state["input_layer.2.weight"]), []
    for unit in range(24):
        name, stride = f"body.{unit}.res_layer", 2 if unit in STAGE_STARTS else 1
        y = F.prelu(conv(f"{name}.1", norm(f"{name}.0", x)), state[f"{name}.2.weight"])
        y = norm(f"{name}.4", conv(f"{name}.3", y, stride))
        y = y * conv(f"{name}.5.fc2", conv(f"{name}.5.fc1", F.adaptive_avg_pool2d(y, 1)).relu()).sigmoid()
        x = x[:, :, ::stride, ::stride]
        if unit in STAGE_STARTS[1:]:
            x = norm(f"body.{unit}.shortcut_layer.1", conv(f"body.{unit}.shortcut_layer.0", x))
        x = x + y
        outputs.append(x)
    c1, c2, c3 = outputs[6], outputs[20], outputs[23]
    p2 = F.interpolate(c3, c2.shape[2:], mode="bilinear", align_corners=True) + conv("latlayer1", c2)
    p1 = F.interpolate(p2, c1.shape[2:], mode="bilinear", align_corners=True) + conv("latlayer2", c1)
    heads = []
    for head in range(rows):
        x, count = (c3, 4) if head < 3 else (p2, 5) if head < 7 else (p1, 6)
        for i in range(count):
            x = F.leaky_relu(conv(f"styles.{head}.convs.{2 * i}", x, 2), 0.01)
        weight, bias = state[f"styles.{head}.linear.weight"], state[f"styles.{head}.linear.bias"]
        heads.append(x.flatten(1) @ weight.T / len(weight) ** 0.5 + bias)
    return torch.stack(heads, 1)


@pytest.fixture(scope="module")
def decoder():
    return random_stylegan2()


@pytest.fixture(scope="module")
def state():
    return random_state(base=2, heads=10)  # two more than the decoder has rows


@pytest.fixture
def path(tmp_path):
    return tmp_path / "encoder.pt"


def test_e4e_gives_offsets_from_the_first_row_and_the_mean(path, decoder, state):
    pictures = torch.rand(2, 3, 192, 256) * 2 - 1
    expected = plain_heads(state, pictures, 8)
    expected[:, 1:] += expected[:, :1]
    encoder = load_encoder(write_e4e(path, decoder, state))
    torch.testing.assert_close(encoder(pictures), expected + decoder.w_avg, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(encoder(F.interpolate(pictures, scale_factor=2)), encoder(pictures))
    assert encoder(torch.zeros(1, 3, 150, 101)).shape == (1, 8, 16)


def test_psp_gives_each_row_directly(path, decoder, state):
    pictures = torch.rand(1, 3, 256, 256) * 2 - 1
    write_e4e(path, decoder, state, encoder_type="GradualStyleEncoder", start_from_latent_avg=False)
    torch.testing.assert_close(
        load_encoder(path)(pictures), plain_heads(state, pictures, 8), atol=1e-4, rtol=1e-4
    )


def test_other_files_are_refused(path, decoder, state):
    with pytest.raises(StyleFlowError, match="holds no encoder"):
        load_encoder(write_rosinality(path, decoder))
    with pytest.raises(StyleFlowError, match="SingleStyleCodeEncoder"):
        load_encoder(write_e4e(path, decoder, state, encoder_type="SingleStyleCodeEncoder"))
    with pytest.raises(StyleFlowError, match="not one RGB picture"):
        load_encoder(write_e4e(path, decoder, state | {"input_layer.0.weight": torch.ones(2, 6, 3, 3)}))


def test_full_size(path):
    decoder = random_stylegan2(channels=(2,) * 9, w_dim=512)
    encoder = load_encoder(write_e4e(path, decoder, random_state(base=64, heads=18)))
    path.unlink()
    ws = encoder(torch.zeros(1, 3, 1024, 1024))
    assert ws.shape == (1, 18, 512) and ws.isfinite().all()
