"""What stands in for slower libraries gives their numbers."""

import numpy as np
import pytest
from scipy import fft, ndimage

from nko_workbench.audio import detector
from nko_workbench.audio.reading import read_audio
from nko_workbench.audio.spectra import Filters, cosine_transform, moving_mean, power
from nko_workbench.compiled.networks import open_network
from nko_workbench.files import packaged

VALUES = np.random.default_rng(0).normal(size=(5, 40)).astype(np.float32)


@pytest.mark.parametrize("width", [3, 12, 17])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_moving_mean_is_scipys(width, axis):
    wanted = ndimage.uniform_filter1d(VALUES, width, axis)
    np.testing.assert_allclose(moving_mean(VALUES, width, axis), wanted, atol=1e-6)


def test_the_transforms_are_scipys():
    np.testing.assert_allclose(power(VALUES, 64), np.abs(fft.rfft(VALUES, 64)) ** 2, rtol=1e-4)
    np.testing.assert_allclose(cosine_transform(VALUES), fft.dct(VALUES), atol=1e-4)


def test_a_filter_between_two_bins_lets_nothing_through():
    filters = Filters(np.arange(4.0), np.array([0.1, 0.5, 0.9, 2, 3]), equal_area=False)
    np.testing.assert_allclose(filters(np.ones((1, 4), np.float32)).ravel(), [0, 1 / 1.1, 1 + 0.1 / 1.1])


def test_the_detector_gives_what_the_published_network_gives(monkeypatch):
    speech, published = (
        read_audio(packaged("assets/example.opus")),
        open_network(detector.published_detector()),
    )
    ours = detector.speech_probabilities(speech)
    monkeypatch.setattr(detector, "_detector", lambda: lambda **given: published.run(None, given)[0])
    np.testing.assert_allclose(ours, detector.speech_probabilities(speech), atol=1e-4)
    assert ours.min() < 0.1 and ours.max() > 0.9
