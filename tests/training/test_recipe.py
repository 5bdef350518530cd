from dataclasses import replace

import numpy as np
import pytest

from nko_workbench import Workbench
from nko_workbench.acoustic.config import PRESETS, EncoderConfig
from nko_workbench.recipes.recipe import Recipe
from nko_workbench.recipes.starter import PLANS, build
from nko_workbench.recipes.voices import Kokoro
from nko_workbench.settings import Settings


@pytest.fixture(scope="module")
def recipe(shared_data, tmp_path_factory):
    """A five-hundredth of the recipe. Kokoro's voices are not on the hub, so it speaks in a blank style."""
    voices = tmp_path_factory.mktemp("voices")
    for name in (Kokoro.HELD_OUT[0], "ef_dora"):
        np.zeros((510, 256), np.float32).tofile(voices / f"{name}.bin")
    return Recipe(shared_data, voices, Settings.load(), scale=0.002)


def test_each_epoch_hears_every_part_afresh(recipe):
    first, second = recipe.parts(0), recipe.parts(1)
    assert all(first.values())
    assert [each.key for each in recipe.parts(0)["paused"]] == [each.key for each in first["paused"]]
    assert all(not {each.key for each in first[name]} & {each.key for each in second[name]} for name in first)


def test_both_models_are_built_and_one_teaches_the_other(recipe, small_w2v_bert, tmp_path):
    """The whole way, with small encoders of the same two families."""
    encoder = EncoderConfig(name=str(small_w2v_bert), layers=(2, 3), padding_seconds=0)
    conformer = PRESETS["tiny"].model_copy(update={"encoder": encoder})
    build(replace(PLANS["accurate"], config=conformer), recipe, teacher := tmp_path / "accurate")
    build(
        replace(PLANS["starter"], config=PRESETS["tiny"], teacher=str(teacher)), recipe, tmp_path / "starter"
    )
    for name in PLANS:
        built, card = Workbench(tmp_path / name), (tmp_path / name / "README.md").read_text(encoding="utf-8")
        assert built.governor.calibration.model_id == built.model_id
        assert np.isfinite(built.recogniser.posteriors(np.zeros(16_000, np.float32)).log_probs).all()
        assert built.recogniser.encoder.adapter
        assert "at a scale of 0.002" in card
        assert (tmp_path / name / "prior.safetensors").exists() == (name == "starter")
