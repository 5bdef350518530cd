import subprocess
import sys

import numpy as np
import pytest

from nko_workbench.acoustic.model import head_posteriors
from nko_workbench.audio.reading import read_audio
from nko_workbench.files import packaged


@pytest.mark.parametrize("samples", [100, 3_333, 16_320, 480_000])
def test_the_exported_head_gives_what_torch_gives(workbench, samples):
    model, sound = workbench.recogniser, np.resize(read_audio(packaged("assets/example.opus")), samples)
    in_torch = head_posteriors(model.head, model.encoder(sound), model.alphabet)
    np.testing.assert_allclose(model.posteriors(sound).log_probs, in_torch.log_probs, atol=1e-3)


def test_after_the_first_run_a_cpu_needs_neither_torch_nor_transformers(workbench):
    workbench.transcribe(packaged("assets/example.opus"))
    program = f"""
import sys
from nko_workbench import Workbench
from nko_workbench.settings import Settings
settings = Settings.load().override({{"model.device": "cpu"}})
rows = Workbench(settings=settings).transcribe({str(packaged("assets/example.opus"))!r})
slow = "torch", "transformers", "scipy.linalg", "scipy.special", "scipy.fft", "jinja2", "huggingface_hub.utils"
print(len(rows), *(name for name in slow if name in sys.modules))"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["2"]
