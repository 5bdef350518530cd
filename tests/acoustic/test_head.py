import pytest
import torch

from nko_workbench.acoustic.config import PRESETS, HeadConfig
from nko_workbench.acoustic.head import Head, TrajectoryBias


def test_the_paper_preset_has_its_published_size():
    with torch.device("meta"):
        head = Head(PRESETS["paper"].head, 1280, len(PRESETS["paper"].symbols))
    assert len(PRESETS["paper"].symbols) == 66
    assert sum(weights.numel() for weights in head.parameters()) == pytest.approx(46.8e6, rel=0.005)


@pytest.mark.parametrize("stride", [1, 2, 4])
@pytest.mark.parametrize("trajectory", [True, False])
def test_padding_never_changes_a_clip(stride, trajectory):
    torch.manual_seed(0)
    config = HeadConfig(width=48, feed_forward=64, layers=2, stride=stride, trajectory=trajectory)
    head, lengths = Head(config, 20, 66).eval(), [1, 37, 400]
    batch = torch.randn(3, 400, 20) * 3  # The padding is noise, not zeros.
    together, frames = head(batch, torch.tensor(lengths))
    assert together.isfinite().all()
    for index, length in enumerate(lengths):
        alone, _ = head(batch[index : index + 1, :length], torch.tensor([length]))
        assert frames[index] == alone.shape[1] == config.frames(length)
        torch.testing.assert_close(together[index, : frames[index]], alone[0], atol=1e-4, rtol=1e-4)


def test_the_bias_depends_on_distance_head_and_sound():
    torch.manual_seed(0)
    bias = TrajectoryBias(HeadConfig(width=48))(torch.randn(2, 9, 48))
    assert (bias[..., 4, 4:].diff() < 0).all()
    assert (bias[..., 4, :5].diff() > 0).all()
    assert not torch.allclose(bias[0, 0], bias[0, 1])
    assert not torch.allclose(bias[0], bias[1])
