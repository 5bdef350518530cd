import json
import shutil
import subprocess

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from nko_workbench import Workbench, to_nko
from nko_workbench.acoustic.recognisers import load_recogniser, load_second_opinion
from nko_workbench.audio.reading import read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.scoring import score
from nko_workbench.settings import Settings

import transformers

SETTINGS = Settings.load()
EXAMPLE = packaged("assets/example.opus")
ENGLISH = "this is a test of the speech recognition system"


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    path = tmp_path_factory.mktemp("english") / "sentence.wav"
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", path, ENGLISH], check=True)
    return path


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(packaged("assets/starter"), tmp_path / "model")


def test_a_copy_of_a_folder_is_the_same_model(folder, workbench):
    copy, samples = load_recogniser(str(folder), SETTINGS), read_audio(EXAMPLE)
    assert copy.model_id == workbench.model_id
    np.testing.assert_array_equal(
        copy.posteriors(samples).log_probs, workbench.recogniser.posteriors(samples).log_probs
    )
    assert sum(file.stat().st_size for file in folder.iterdir()) < 20e6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"symbols": ["", " ", "ߊ"]}, "do not fit the sizes or the alphabet"),
        ({"symbols": [" ", "", "ߊ"]}, "start with the blank"),
        ({"format_version": 99}, "upgrade"),
        ({"encoder": {"name": "somebody/whisper-small", "layers": [1]}}, "not OpenAI's Whisper"),
    ],
)
def test_a_folder_that_contradicts_itself_or_asks_for_a_download_is_refused(folder, change, cause):
    (folder / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_bytes()) | change)
    )
    with pytest.raises(UserError, match=cause):
        load_recogniser(str(folder), SETTINGS)


def test_an_english_ctc_model_is_governed_in_its_own_alphabet(english):
    [row] = Workbench("facebook/wav2vec2-base-960h").transcribe(english)
    assert row.identity.script == "latin"
    assert row.final.written == row.final.text
    assert score([ENGLISH], [row.final.text]).cer < 0.3


def test_whisper_is_a_second_opinion_only(english):
    opinion = load_second_opinion("openai/whisper-tiny", SETTINGS).text(read_audio(english))
    assert score([ENGLISH], [opinion.lower()]).cer < 0.3
    with pytest.raises(UserError, match="second opinion"):
        load_recogniser("openai/whisper-tiny", SETTINGS)


@pytest.fixture
def mms(tmp_path):
    """MMS's structure in small. The Bambara adapter is rigged to write only ɔ."""
    special = ["<pad>", "<s>", "</s>", "<unk>", "|"]
    tokens = {"eng": [*special, *"ab"], "bam": [*special, *"aɛɔɲ"]}
    vocabulary = {code: {token: index for index, token in enumerate(own)} for code, own in tokens.items()}
    (tmp_path / "vocab.json").write_text(json.dumps(vocabulary))
    transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"), target_lang="eng").save_pretrained(
        tmp_path
    )
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.Wav2Vec2Config(
        **sizes,
        conv_dim=(8,) * 7,
        vocab_size=7,
        adapter_attn_dim=4,
        do_stable_layer_norm=True,
        feat_extract_norm="layer",
    )
    model = transformers.Wav2Vec2ForCTC(config)
    model.save_pretrained(tmp_path)
    adapter = {name: weights for name, weights in model.state_dict().items() if "adapter_layer" in name}
    output = {"lm_head.weight": torch.zeros(9, 16), "lm_head.bias": 20 * torch.eye(9)[7]}
    save_file(adapter | output, tmp_path / "adapter.bam.safetensors")
    return tmp_path


def test_mms_loads_its_bambara_adapter_and_is_bridged(mms):
    row = Workbench(mms).transcribe(EXAMPLE)[0]
    assert (row.asr.hypothesis, row.final.latin) == ("ɔ", "ɔ")
    assert row.final.written.startswith(to_nko("ɔ"))
    with pytest.raises(UserError, match="no adapter for dyu"):
        load_recogniser(str(mms), SETTINGS.override({"model.language": "dyu"}))


def test_pickled_weights_are_never_opened(mms):
    torch.save(transformers.Wav2Vec2ForCTC.from_pretrained(mms).state_dict(), mms / "pytorch_model.bin")
    (mms / "model.safetensors").unlink()
    with pytest.raises(UserError, match="safetensors"):
        load_recogniser(str(mms), SETTINGS)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("config.json", {"attn_implementation": "someone/kernel"}),
        ("config.json", {"transformers_weights": "adapter_model.bin"}),
        ("model.safetensors.index.json", {"weight_map": {"lm_head.bias": "w.bin"}}),
    ],
)
def test_a_folder_cannot_ask_for_code(mms, name, change):
    (mms / name).write_text(json.dumps(json.loads((mms / "config.json").read_bytes()) | change))
    with pytest.raises(UserError, match="outside code"):
        load_recogniser(str(mms), SETTINGS)


def test_a_model_with_no_output_layer_is_refused(mms):
    transformers.Wav2Vec2Model.from_pretrained(mms, adapter_attn_dim=None).save_pretrained(mms)
    with pytest.raises(UserError, match="no trained CTC output layer"):
        load_recogniser(str(mms), SETTINGS)


def test_an_mms_fine_tune_needs_no_adapter_file(mms, tmp_path):
    tuned = transformers.Wav2Vec2ForCTC.from_pretrained(mms)
    tuned.load_adapter("bam")
    tuned.save_pretrained(folder := tmp_path / "tuned")
    transformers.AutoProcessor.from_pretrained(mms, target_lang="bam").save_pretrained(folder)
    assert not list(folder.glob("adapter*"))
    assert load_recogniser(str(folder), SETTINGS).posteriors(read_audio(EXAMPLE)).greedy() == "ɔ"
    (mms / "adapter.bam.safetensors").unlink()  # Its own weights are English, and must not pass for Bambara.
    with pytest.raises(UserError, match="no adapter for bam"):
        load_recogniser(str(mms), SETTINGS)


def test_the_adapter_is_part_of_the_model(folder, workbench):
    described = json.loads((folder / "adapter_config.json").read_bytes())
    (folder / "adapter_config.json").write_text(json.dumps(described | {"lora_alpha": 8}))
    assert (
        load_recogniser(str(folder), SETTINGS.override({"model.int8": False})).model_id != workbench.model_id
    )
    shutil.copy(packaged("assets/accurate/adapter_model.safetensors"), folder)
    with pytest.raises(UserError, match="does not fit its encoder"):
        load_recogniser(str(folder), SETTINGS)
    (folder / "adapter_model.safetensors").unlink()
    with pytest.raises(UserError, match=r"adapter_model\.safetensors is missing"):
        load_recogniser(str(folder), SETTINGS)
