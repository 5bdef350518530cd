import pytest

from nko_workbench import UserError
from nko_workbench.translation import Translator, language_tag


@pytest.fixture(scope="module")
def t5():
    return Translator("google-t5/t5-small", "fr")


def test_a_row_gets_a_translation_and_nothing_else_changes(t5, make_row, caplog):
    row = make_row("The house is small.", language="eng")
    translated = t5.translate(row)
    assert "maison" in translated.final.translation
    assert translated.final.model_copy(update={"translation": None}) == row.final
    assert t5.translate(make_row("")).final.translation == ""
    assert "nonsense" not in caplog.text


def test_a_model_that_lacks_the_language_is_called_out(t5, make_row, caplog):
    t5.translate(make_row())
    assert "does not list Bambara to French" in caplog.text


@pytest.mark.parametrize(
    ("language", "tags", "tag"),
    [
        ("bam", ["bam_Latn", "fra_Latn"], "bam_Latn"),
        ("ar", ["arb_Arab", "arb_Latn"], "arb_Arab"),
        ("wol_Latn", ["wol_Latn", "fra_Latn"], "wol_Latn"),
        ("French", ["__en__", "__fr__"], "__fr__"),
        ("fra_Latn", ["en_XX", "fr_XX"], "fr_XX"),
        ("fr", ["<2bm>", "<2fr>"], "<2fr>"),
        ("en", [">>eng<<", ">>fra<<"], ">>eng<<"),
        ("bam", ["__en__"], None),
    ],
)
def test_each_family_has_its_own_language_tags(language, tags, tag):
    assert language_tag(language, tags) == tag


def test_an_nllb_model_is_told_both_languages(tmp_path, make_row):
    """NLLB's own classes, small and untrained: this shows the wiring, and nothing of quality."""
    from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer

    tokenizer = NllbTokenizer()
    sizes = {
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in [("layers", 1), ("ffn_dim", 8)]
    }
    M2M100ForConditionalGeneration(
        M2M100Config(vocab_size=len(tokenizer), d_model=16, **sizes)
    ).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    translator, seen = Translator(str(tmp_path), "fr"), []
    for half in (translator._model.get_encoder(), translator._model.get_decoder()):
        half.embed_tokens.register_forward_pre_hook(lambda _, ids: seen.extend(ids[0].flatten().tolist()))
    translator.translate(make_row())
    tokens = tokenizer.convert_ids_to_tokens(seen)
    assert tokens[0] == "bam_Latn" and "fra_Latn" in tokens
    with pytest.raises(UserError, match="does not list Klingon"):
        Translator(str(tmp_path), "Klingon")


def test_a_folder_that_is_no_translation_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(UserError, match="not a sequence-to-sequence model"):
        Translator(str(tmp_path))
