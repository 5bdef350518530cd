import pytest
import torch

from nko_workbench import to_nko
from nko_workbench.acoustic.config import PRESETS, HeadConfig
from nko_workbench.acoustic.graph import syllables_of
from nko_workbench.acoustic.head import Head, TrajectoryBias

VARIANTS = [
    {},
    {"trajectory": False},
    {"residual": True},
    {"graph": True, "graph_sample": 2},
    {"trajectory": False, "recurrent": True},
]
SYMBOLS = ["", " ", *"abdeiklnosuɔ"]


def small_head(**changes):
    torch.manual_seed(0)
    head = Head(HeadConfig(width=48, feed_forward=64, layers=2, **changes), 20, len(SYMBOLS))
    if head.graph:
        head.graph.fill(["sɔ", "dɔnkili", "bala", "unspellable!", "kibaru", "sebe"], SYMBOLS)
        for layer in head.layers:
            torch.nn.init.ones_(layer.graph.gate)
    return head


def test_the_paper_preset_has_its_published_size():
    with torch.device("meta"):
        head = Head(PRESETS["paper"].head, 1280, len(PRESETS["paper"].symbols))
    assert len(PRESETS["paper"].symbols) == 66
    assert sum(weights.numel() for weights in head.parameters()) == pytest.approx(46.8e6, rel=0.005)


@pytest.mark.parametrize("stride", [1, 2, 4])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_padding_never_changes_a_clip(stride, variant):
    head, lengths = small_head(stride=stride, **variant).eval(), [1, 37, 400]
    config = head.config
    batch = torch.randn(3, 400, 20) * 3  # The padding is noise, not zeros.
    together, frames = head(batch, torch.tensor(lengths))
    assert together.isfinite().all()
    for index, length in enumerate(lengths):
        alone, _ = head(batch[index : index + 1, :length], torch.tensor([length]))
        assert frames[index] == alone.shape[1] == config.frames(length)
        torch.testing.assert_close(together[index, : frames[index]], alone[0], atol=1e-4, rtol=1e-4)


def test_the_bias_depends_on_distance_head_and_sound():
    torch.manual_seed(0)
    bias, _ = TrajectoryBias(HeadConfig(width=48))(torch.randn(2, 9, 48))
    assert (bias[..., 4, 4:].diff() < 0).all()
    assert (bias[..., 4, :5].diff() > 0).all()
    assert not torch.allclose(bias[0, 0], bias[0, 1])
    assert not torch.allclose(bias[0], bias[1])


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_every_weight_of_a_variant_takes_part(variant):
    head = small_head(**variant)
    head(torch.randn(2, 30, 20), torch.tensor([30, 11]))[0][..., 3].sum().backward()
    assert [name for name, weights in head.named_parameters() if not weights.grad.any()] == []


def test_the_bilstm_hears_both_ways():
    head, features = small_head(trajectory=False, recurrent=True).eval(), torch.randn(1, 90, 20)
    features.requires_grad_()
    head(features, torch.tensor([90]))[0][0, 44, 3].backward()
    assert features.grad[0, :20].any() and features.grad[0, 70:].any()  # beyond the convolutions' reach


def test_words_join_the_graph_without_new_weights():
    head, features = small_head(graph=True).eval(), (torch.randn(1, 30, 20), torch.tensor([30]))
    before, weights = head(*features)[0], set(head.state_dict())
    assert head.graph().shape == (1 + 8 + 4, 256)  # nothing, the syllables, the words that can be spelt
    head.graph.fill(["sɔ", "dɔnkili", "bala", "sebe", "kalan"], SYMBOLS)
    assert not torch.allclose(head(*features)[0], before) and set(head.state_dict()) == weights


def test_both_scripts_are_cut_into_the_same_syllables():
    for word, cut in {"dɔnkili": ["dɔn", "ki", "li"], "baara": ["baa", "ra"], "n": ["n"]}.items():
        assert syllables_of(word) == cut
        assert syllables_of(to_nko(word)) == [to_nko(syllable) for syllable in cut]


@pytest.mark.parametrize("parts", [{"recurrent": True}, {"residual": True, "trajectory": False}])
def test_parts_that_cannot_go_together_are_refused(parts):
    with pytest.raises(ValueError, match="trajectory"):
        HeadConfig(**parts)


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_new_head_starts_out_writing_blanks(outputs):
    log_probs, _ = small_head(outputs_per_step=outputs)(torch.randn(1, 60, 20), torch.tensor([60]))
    assert 0.6 < log_probs[..., 0].exp().mean() < 0.9
