import numpy as np
import pytest
import torch

from nko_workbench.acoustic.config import EncoderConfig
from nko_workbench.acoustic.encoders.adapter import Adapter
from nko_workbench.acoustic.encoders.encoder import Encoder
from nko_workbench.acoustic.encoders.whisper import log_mel
from nko_workbench.acoustic.hub import model_files
from nko_workbench.audio.loudness import levelled
from nko_workbench.audio.reading import SAMPLE_RATE, read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import packaged

import peft
from transformers import (
    SeamlessM4TFeatureExtractor,
    Wav2Vec2BertModel,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperModel,
)

TINY = EncoderConfig(name="openai/whisper-tiny", layers=(3,))
SPEECH = read_audio(packaged("assets/example.opus"))


@pytest.mark.parametrize("bins", [80, 128])
def test_log_mel_is_whispers(bins):
    theirs = WhisperFeatureExtractor(bins)(
        SPEECH, sampling_rate=SAMPLE_RATE, padding="longest"
    ).input_features[0]
    np.testing.assert_allclose(log_mel(SPEECH, bins), theirs, atol=2e-3)


def test_thirty_seconds_give_what_transformers_gives():
    samples = np.resize(SPEECH, 30 * SAMPLE_RATE)
    whole = WhisperModel.from_pretrained(model_files(TINY.name)).encoder
    with torch.no_grad():
        layer = whole(
            torch.from_numpy(log_mel(levelled(samples), 80))[None], output_hidden_states=True
        ).hidden_states[3]
    np.testing.assert_allclose(
        Encoder(TINY, int8=False)(samples), torch.layer_norm(layer[0], (384,)), atol=1e-3
    )


def test_eight_bits_stay_close_at_any_length():
    quick, exact = Encoder(TINY), Encoder(TINY, int8=False)
    assert quick(SPEECH[:1]).shape == (10, 384)
    for seconds in (1, 5):
        wanted = exact(SPEECH[: seconds * SAMPLE_RATE])
        assert len(wanted) == 50 * seconds + 10
        assert np.std((quick(SPEECH[: seconds * SAMPLE_RATE]) - wanted) / wanted.std(axis=0)) < 0.25


def test_the_shape_of_large_v3(tmp_path):
    sizes = {"d_model": 1280, "num_mel_bins": 128, "encoder_attention_heads": 20, "encoder_ffn_dim": 64}
    tokens = {
        "vocab_size": 4,
        "pad_token_id": 0,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "decoder_start_token_id": 1,
    }
    WhisperModel(WhisperConfig(**sizes, **tokens, encoder_layers=1, decoder_layers=0)).save_pretrained(
        tmp_path
    )
    assert Encoder(EncoderConfig(name=str(tmp_path), layers=(1,)))(SPEECH[:SAMPLE_RATE]).shape == (60, 1280)
    with pytest.raises(UserError, match="has layers 1 to 1"):
        Encoder(EncoderConfig(name=str(tmp_path), layers=(2,)))


@pytest.fixture(scope="module")
def conformer(small_w2v_bert):
    return EncoderConfig(name=str(small_w2v_bert), layers=(1, 2), padding_seconds=0)


def test_w2v_bert_with_an_adapter_gives_what_transformers_and_peft_give(conformer, tmp_path):
    samples = SPEECH[: 3 * SAMPLE_RATE]
    lora = peft.LoraConfig(r=4, lora_alpha=6, target_modules=r"encoder\.layers\.[01]\..*(linear_.|dense)")
    lora.init_lora_weights = False
    theirs = peft.get_peft_model(Wav2Vec2BertModel.from_pretrained(conformer.name), lora).eval()
    theirs.save_pretrained(tmp_path)
    inputs = SeamlessM4TFeatureExtractor()(levelled(samples), sampling_rate=SAMPLE_RATE, return_tensors="pt")
    with torch.no_grad():
        layers = torch.cat(theirs(**inputs, output_hidden_states=True).hidden_states[1:3])
    wanted, adapter = torch.layer_norm(layers, (64,)).mean(0).numpy(), Adapter.read(tmp_path)
    np.testing.assert_allclose(Encoder(conformer, int8=False, adapter=adapter)(samples), wanted, atol=2e-3)
    assert np.std(Encoder(conformer, adapter=adapter)(samples) - wanted) < 0.05
    assert np.std(Encoder(conformer)(samples) - wanted) > 0.1
    assert np.isfinite(Encoder(conformer)(np.zeros(1, np.float32))).all()


def test_padding_in_a_batch_changes_no_clip(conformer):
    for config in (TINY, conformer):
        encoder, short = Encoder(config, int8=False), SPEECH[:8160]
        mels = [torch.from_numpy(encoder.spectrogram(clip).copy()) for clip in (short, SPEECH[:24_000])]
        padded = torch.nn.utils.rnn.pad_sequence(mels, batch_first=True)
        alone, batch = encoder(short), encoder.module()(padded, torch.tensor([len(mel) for mel in mels]))
        np.testing.assert_allclose(batch[0, : len(alone)], alone, atol=1e-3)
