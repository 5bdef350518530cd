import subprocess
import sys

import numpy as np
import onnx
import pytest

from nko_workbench.compiled.networks import CachedNetwork
from nko_workbench.errors import UserError

LOOPS = """
import sys
import numpy as np
from nko_workbench.compiled.kernels import kernel

@kernel
def largest(values):
    return values[np.argsort(values)[-1]]

@kernel
def doubled(values):
    return np.full(1, 2 * largest(values))

assert "numba" not in sys.modules
print(doubled(np.arange(4.0)), "numba.np.linalg" in sys.modules)
print(largest(np.arange(int(sys.argv[1]), dtype=sys.argv[2])))
"""


def test_only_a_kernel_that_is_not_on_disk_wakes_the_compiler(tmp_path):
    (script := tmp_path / "loops.py").write_text(LOOPS)
    runs = [("3", "float64"), ("3", "float64"), ("5", "int32")]
    said = [subprocess.check_output([sys.executable, script, *given], text=True).split() for given in runs]
    assert said == [["[6.]", "True", "2.0"], ["[6.]", "False", "2.0"], ["[6.]", "False", "4"]]


def test_a_damaged_conversion_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr("nko_workbench.compiled.networks.cache_folder", lambda _: tmp_path)
    text = '<ir_version: 10, opset_import: ["" : 20]> square (float[n] x) => (float[n] y) { y = Mul(x, x) }'

    def square():
        network = CachedNetwork("square", lambda path: onnx.save(onnx.parser.parse_model(text), path))
        return network(x=np.float32([3])).item()

    assert square() == 9
    (tmp_path / "square.onnx").write_bytes(b"half a file")
    assert square() == 9
    with pytest.raises(UserError, match="still cannot be opened"):
        CachedNetwork("broken", lambda path: path.write_bytes(b"half a file"))(x=np.float32([3]))
