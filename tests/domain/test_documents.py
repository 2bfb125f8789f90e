import pytest

from styleflow_core import StyleFlowError
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import Manifest


def test_a_slip_in_a_file_that_people_edit_is_located(tmp_path):
    path = tmp_path / "model.json"
    path.write_text('{\n"format_version": 1\n"domain": "toy"}')
    with pytest.raises(StyleFlowError, match="line 3, column 1"):
        Manifest.read(path)


def test_a_gain_is_finite(tmp_path):
    path = tmp_path / "layers.json"
    path.write_text('{"format_version": 1, "subsets": {"level": {"rows": [0], "gain": Infinity}}}')
    with pytest.raises(StyleFlowError, match=r"level\.gain"):
        LayerMap.read(path)
