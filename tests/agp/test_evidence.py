import itertools
from collections import Counter

import numpy as np
import pytest

from nko_workbench.errors import UserError
from nko_workbench.evidence.ctc import IMPOSSIBLE, best_path, log_likelihood
from nko_workbench.evidence.posteriors import Alphabet, Posteriors, pack, unpack
from nko_workbench.evidence.readings import Readings
from nko_workbench.evidence.scalars import measure
from nko_workbench.evidence.search import Search, Softened, Weights
from nko_workbench.evidence.simulation import simulate
from nko_workbench.prior.glossary import Glossary
from nko_workbench.prior.prior import Prior

SMALL = Alphabet(("", " ", "a", "b"), blank=0, script="latin")
FRAMES = np.random.default_rng(1).dirichlet(np.ones(4), size=5)
LINES = ["an bɛ taa sugu la", "u bɛ taa sugu la", "an bɛ so kɔnɔ", "u ye kolo kari", "an ye kulu ye"]


def written(path, alphabet=SMALL):
    return Posteriors(np.eye(len(alphabet.symbols))[list(path)], alphabet, 0.04).greedy()


@pytest.fixture(scope="module")
def every_text():
    """The exact CTC probability of each text, by listing every path."""
    chances = Counter()
    for path in itertools.product(range(4), repeat=5):
        chances[written(path)] += FRAMES[range(5), path].prod()
    return chances


def readings_of(pattern, entries=(), doubt=0.4):
    heard, prior = simulate(pattern, doubt), Prior.fit(LINES)
    search = Search(heard.alphabet, prior, Glossary(entries, prior), Weights(missed=-9.0), beam=64)
    return Readings.of(heard, best_path(heard, heard.greedy()), search, draws=200)


def test_likelihood_sums_every_path(every_text):
    for text, chance in every_text.items():
        assert np.exp(log_likelihood(FRAMES, text, SMALL)) == pytest.approx(chance)
    assert log_likelihood(FRAMES, "aaaa", SMALL) == log_likelihood(FRAMES, "z", SMALL) == IMPOSSIBLE


def test_draws_follow_sound_times_prior(every_text):
    prior = Prior.fit(["ab a", "a b", "ba ab", "ab"])
    search = Search(SMALL, prior, Glossary([], prior), Weights(prior=1.0, letter=0.0, space=0.0), beam=200)
    drawn = Counter(map(written, search.draw(Softened(FRAMES, np.arange(5)), 3000)))
    exact = {
        text: chance * np.exp(prior.log_probability(f"\n {text} \n" if text else "\n \n"))
        for text, chance in every_text.items()
    }
    total = sum(exact.values())
    assert max(abs(drawn[text] / 3000 - chance / total) for text, chance in exact.items()) < 0.03


@pytest.mark.parametrize("context", ["", "\n ", "an bɛ ta", "zzz"])
def test_the_prior_is_a_distribution(context):
    prior = Prior.fit(LINES)
    after = [prior.log_probability(context + letter) for letter in f"{prior.letters} \n#"]
    assert np.exp(np.array(after) - prior.log_probability(context)).sum() == pytest.approx(1, abs=0.06)


def test_a_prior_survives_saving_and_a_damaged_one_is_refused(tmp_path):
    (prior := Prior.fit(LINES)).save(path := tmp_path / "prior.safetensors")
    loaded = Prior.load(path)
    assert (loaded.digest, loaded.words) == (prior.digest, prior.words)
    assert loaded.log_probability(" sugu la ") == prior.log_probability(" sugu la ")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UserError, match="is not a prior"):
        Prior.load(path)


def test_stored_posteriors_keep_the_greedy_text_even_in_near_ties():
    logits = np.random.default_rng(0).normal(scale=0.02, size=(200, 4)).astype(np.float32)
    heard = Posteriors(logits, SMALL, 0.04)
    assert unpack(pack(heard), SMALL, 0.04).greedy() == heard.greedy()
    with pytest.raises(UserError, match="damaged"):
        unpack(pack(heard)[:-12], SMALL, 0.04)


def test_another_decoders_text_is_aligned():
    heard = simulate("s[o|u]gu[| ]la")
    assert written(best_path(heard, "sugu la"), heard.alphabet) == "sugu la"
    assert best_path(heard, "sugu la" * 5) is None


def test_scalars_answer_to_their_causes():
    words = (readings := readings_of("awa bɛ[| ]taa s[o|u]gu la")).words
    awa, joined, sogu, la = measure(readings)
    assert words == ("awa", "bɛtaa", "sogu", "la")
    assert awa.novelty > 0.9 > la.novelty == 0
    assert joined.transition_pressure > 0.9 > 0.1 > sogu.transition_pressure
    assert sogu.commitment < 0.9 < la.commitment and sogu.uncertainty > 2 * la.uncertainty
    assert sogu.stability < 0.1 < 0.9 < la.stability
    assert measure(readings_of("ab[|c][|c][|c]d", doubt=0.01))[0].phase_stiffness < 0.7 < la.phase_stiffness


def test_recovery_margin_comes_from_what_follows():
    assert measure(readings_of("[u|a] ye kolo kari"))[0].recovery_margin < 0.1
    assert measure(readings_of("u ye kol[u|o] kari"))[2].recovery_margin > 0.3


def test_a_glossary_entry_is_found_whole_or_not_at_all():
    whole = readings_of("k[o|u]lu[ |]bali", ["kulubali"]).counts(range(2))
    assert whole.most_common(1)[0][0] == "kulubali"
    half = [readings_of("k[o|u]lub[o|a] la", entries).counts(range(1)) for entries in ([], ["kulubali"])]
    assert abs(half[0]["kuluba"] - half[1]["kuluba"]) < 15
