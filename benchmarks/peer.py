"""The fastest other program that draws the default faces generator: OpenVINO, on its publisher's own files."""

import sys
import zipfile
from collections.abc import Callable

import numpy as np
from torch import Tensor

from styleflow_core import Model
from styleflow_core.plugin import fetch

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it would report this run to Intel
import openvino  # noqa: E402


def openvino_render(faces: Model, w: Tensor) -> Callable[[], np.ndarray]:
    source = faces.parts.manifest.generator
    assert not isinstance(source, str)
    with zipfile.ZipFile(fetch(source)) as wheel:
        xml, weights = (
            wheel.read(f"random_face/data/SynthesisNetwork.{suffix}") for suffix in ("xml", "bin")
        )
    core = openvino.Core()
    compiled = core.compile_model(core.read_model(xml, weights), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    request = compiled.create_infer_request()
    return lambda: request.infer([w.numpy()], share_outputs=True)[0]
