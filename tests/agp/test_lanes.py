import json

import numpy as np
import pytest

from nko_workbench.acoustic.hub import model_files
from nko_workbench.agp.edits import accepted
from nko_workbench.agp.lanes.builtin import load_causal_model
from nko_workbench.agp.lanes.corrector import Corrector, Example
from nko_workbench.agp.row import Identity, Provenance
from nko_workbench.errors import UserError
from nko_workbench.evidence.simulation import simulate
from nko_workbench.pipeline.decoding import Decoder
from nko_workbench.prior.glossary import read_glossary
from nko_workbench.scoring import score
from nko_workbench.script.normal import phonemic
from nko_workbench.training.lanes import read_examples, train_adapter

SMALLEST = "distilbert/distilgpt2"
SLIP, MEANT = "u bɛ m[u|a]lo san bi", "u bɛ malo san bi"


@pytest.fixture(scope="module")
def examples_file(run, rows_file, toy_folder, tmp_path_factory):
    run(
        "examples",
        rows_file,
        "--model",
        toy_folder,
        "-o",
        path := tmp_path_factory.mktemp("lanes") / "examples.jsonl",
    )
    return path


def test_a_glossary_name_is_recognised_with_no_retraining(load, say, tmp_path):
    (glossary := tmp_path / "names.txt").write_text("Kulubali\n", encoding="utf-8")
    name, half = "k[o|u]lub[e|a]li bɛ malo san bi", "k[o|u]lub[e|a] bɛ malo san bi"
    without, row = say(load(), name, doubt=0.1), say(load(glossaries=glossary), name, doubt=0.1)
    assert "kulubali" not in without.final.latin and row.final.latin == "kulubali bɛ malo san bi"
    assert (
        accepted(row.corrections)[0].lane == "glossary" and str(glossary) in row.provenance.retrieval_sources
    )
    assert (
        say(load(glossaries=glossary), half, doubt=0.1).final.text == say(load(), half, doubt=0.1).final.text
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Kulubali\nSan Pedro"),
        ("a.txt", "\ufeff# names\r\n\r\n  KULUBALI \r\nߛߊ߲ ߔߋߘߑߙߏ\r\n"),
        ("a.csv", '"Kulubali",\n"San Pedro",\n'),
        ("a.csv", "Our names;\n;\nNote;WORD\na clan;Kulubali\n\na port;San Pedro\n"),
        ("a.txt", "word\tnote\nKulubali\ta clan\nSan Pedro\t\n"),
    ],
)
def test_glossaries_as_people_save_them(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    assert read_glossary(path, phonemic) == [phonemic("kulubali"), phonemic("san pedro")]


def test_an_ambiguous_glossary_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("Awa\nKulubali,a clan\n")
    with pytest.raises(UserError, match="line 2, has several cells"):
        read_glossary(path, phonemic)


def test_the_lexicon_lane_alone(load, say):
    row = say(load(lanes="lexicon"), SLIP)
    assert (row.final.latin, accepted(row.corrections)[0].lane) == (MEANT, "lexicon")


def test_examples_have_what_training_needs(examples_file, toy_rows):
    records = [json.loads(line) for line in examples_file.read_text(encoding="utf-8").splitlines()]
    assert set(records[0]) == {
        "audio_id",
        "chunk",
        "state",
        "prefix",
        "candidate",
        "n_best",
        "reference",
        "scalars",
    }
    first = [record for record in records if record["audio_id"] == "0"]
    assert " ".join(record["reference"] for record in first) == toy_rows[0].asr.reference


def test_the_corrector_learns_to_lower_cer_on_chunks_it_never_saw(run, examples_file, load, say, tmp_path):
    lines = examples_file.read_text(encoding="utf-8").splitlines()
    (part := tmp_path / "part.jsonl").write_text("\n".join(lines[60:]), encoding="utf-8")
    run("train-corrector", part, "-o", path := tmp_path / "corrector.safetensors")
    held, corrector = read_examples(examples_file)[:60], Corrector.load(path)
    references = [each.reference for each in held]
    before = score(references, [each.candidate for each in held]).edits
    assert score(references, map(corrector.correct, held)).edits < 0.7 * before
    row = say(load(corrector=path, lanes="corrector"), "u bɛ malo[| ]san bi")
    assert (row.final.latin, row.corrections[0].lane_version) == (MEANT, corrector.digest)


def test_the_language_model_lane_and_its_adapter(load, say, tmp_path):
    example = Example(prefix=phonemic("u bɛ"), candidate=phonemic("mulo"), reference=phonemic("malo san"))
    losses = train_adapter([example], SMALLEST, adapter := tmp_path / "adapter", steps=8)
    assert losses[-1] < losses[0] - 0.5
    governor = load(language_model=SMALLEST, adapter=adapter, lanes="language_model")
    row = say(governor, SLIP, doubt=0.45)
    assert (row.final.latin, row.lanes[0].status) == (MEANT, "ok")
    plain, texts = load_causal_model(SMALLEST), ("u bɛ malo san", "u bɛ mulo san")
    tuned = governor.plugins.lanes["language_model"].model
    assert -np.diff(tuned.log_probabilities(texts)) > -np.diff(plain.log_probabilities(texts)) + 0.5


def test_a_language_model_as_the_prior_chooses_between_real_words(tmp_path):
    import torch

    from nko_workbench.agp.governor import Governor
    from nko_workbench.settings import Settings

    heard = simulate("she poured a cup of [s|t]ea for him")
    governor = Governor.load(
        Settings.load().override({"agp.prior": SMALLEST}), "x", None, heard.alphabet, "eng"
    )
    row = Decoder(governor).decode_posteriors(heard, Identity(row_id="x", source="x"), Provenance())
    assert [(each.before, each.after) for each in row.corrections] == [("sea", "tea")]
    heard = simulate("she poured a cu[s|p] o[d|f] tea for him")
    row = Decoder(governor).decode_posteriors(heard, Identity(row_id="x", source="x"), Provenance())
    assert [(each.before, each.after) for each in row.corrections] == [("cus", "cup"), ("od", "of")]
    judge, texts = governor.analyser.judge, ("a cup of tea", "a cup of tea for him", "a cup of seawater")
    tokens = [torch.tensor([judge.tokens(text)]) for text in texts]
    with torch.inference_mode():
        whole = [-judge.model(each, labels=each).loss.item() * (each.shape[1] - 1) for each in tokens]
    assert judge.log_probabilities(texts) == pytest.approx(whole, abs=1e-2)
    assert judge.tokenizer.decode(judge.tokens("then i saw london")[1:]) == "Then I saw London"


@pytest.mark.parametrize(("kind", "trees"), [("llama", True), ("bloom", False), ("mamba", False)])
def test_any_kind_of_language_model_scores_rivals_as_it_would_alone(tmp_path, kind, trees):
    import torch

    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = AutoConfig.for_model(kind, vocab_size=50257, initializer_range=0.3, **sizes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(model_files(SMALLEST, also=["tokenizer.model"])).save_pretrained(tmp_path)
    judge, texts = load_causal_model(str(tmp_path)), ("a cup of tea", "a cap of sea water", "", "a cup")
    alone = [judge.log_probabilities((text,))[0] for text in texts]
    assert judge.log_probabilities(texts) == pytest.approx(alone, abs=1e-3)
    assert judge._reads_trees == trees and judge.log_probabilities(()) == []


def test_a_second_opinion_proposes_and_is_kept_for_replay(load, say):
    governor = load(second_recogniser="openai/whisper-tiny", lanes="second_recogniser")
    row = say(governor, SLIP)
    assert row.lanes[0].status == "failed" and "no audio" in row.lanes[0].detail
    row = Decoder(governor).decode(
        row.model_copy(update={"asr": row.asr.model_copy(update={"second_opinion": phonemic(MEANT)})})
    )
    assert (row.final.latin, accepted(row.corrections)[0].lane) == (MEANT, "second_recogniser")


def test_a_real_second_recogniser_is_asked(load, say):
    governor = load(second_recogniser="openai/whisper-tiny", lanes="second_recogniser")
    row = Decoder(governor).decode(say(load(), SLIP), audio=np.zeros(8000, np.float32))
    assert row.lanes[0].status == "ok" and row.asr.second_opinion is not None
