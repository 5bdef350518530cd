import random

import pytest
import torch

from nko_workbench import to_nko
from nko_workbench.evidence.posteriors import NKO_ALPHABET
from nko_workbench.recipes.pronunciation import pronounce
from nko_workbench.training.labels import label
from nko_workbench.training.loss import Loss, frames_needed

LOSS = Loss(NKO_ALPHABET)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("[noise] Mɔgɔ 2 nana.", "mɔgɔ fila nana"),
        ("a ko [cs] [?] ka taa", "a ko * ka taa"),
        ("<RIRES> __parce que__ a tɛ <INCOMPRÉHENSIBLE>", "* a tɛ *"),
        ("ߊ߬ ߓߟߏ߫", "a bolo"),
    ],
)
def test_labels_spell_what_is_said(text, wanted):
    assert label(text, script="latin") == wanted
    assert label(text) == to_nko(wanted)


def test_borrowed_spellings_become_sounds():
    assert label("Chumba nyumba", "swh") == to_nko("cunbaɲunba")
    assert label("ṣẹ́ ò", "yor") == to_nko("shɛ") + "O"


def cost(heard, wanted, borrowed=False):
    log_probs = (20 * torch.eye(66)[[LOSS.ids[symbol] for symbol in heard]]).log_softmax(-1)
    return LOSS(log_probs[None], torch.tensor([len(heard)]), [wanted], [borrowed]).item()


def test_partial_credit_goes_only_where_the_label_is_unsure():
    assert cost("ߛߐ", "ߛO", True) < 1
    assert max(cost("ߛߏ", "ߛO", True), cost("ߛ ߊ", "ߛߊ", True)) < 0.01
    assert min(cost("ߛߊ", "ߛO", True), cost("ߛߐ", "ߛߏ"), cost("ߛ ߊ", "ߛߊ")) > 15
    assert cost("ߊ ߞߌ ߊ", "ߊ * ߊ") < 3 < cost("ߌ ߞߌ ߊ", "ߊ * ߊ")


def test_the_gradient_of_pooled_classes_is_the_true_one():
    loss = Loss(NKO_ALPHABET)
    loss.pooling = loss.pooling.double()
    scores = torch.randn(
        2, 5, 66, dtype=torch.double, generator=torch.Generator().manual_seed(0), requires_grad=True
    )
    assert torch.autograd.gradcheck(
        lambda x: loss(x.log_softmax(-1), torch.tensor([5, 4]), ["ߛOߐ", "ߊ*"], [True, False]),
        scores,
        fast_mode=True,
    )


def test_a_doubled_symbol_needs_a_blank():
    assert frames_needed("abba") == 5


def test_haste_drops_vowels():
    def share(haste):
        return sum("tl" in pronounce("tile", haste, random.Random(seed)) for seed in range(200)) / 200

    assert share(0) < 0.5 < 0.85 < share(1)
