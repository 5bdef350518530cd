"""The path that a GPU takes, run on the CPU."""

import numpy as np
import pytest

from nko_workbench import Workbench
from nko_workbench.acoustic.batches import by_length
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.journal import Journal
from nko_workbench.manifests import Clip
from nko_workbench.settings import Settings

SPEECH = read_audio(packaged("assets/example.opus"))


@pytest.fixture(scope="module")
def in_torch():
    return Workbench(settings=Settings.load().override({"model.int8": False}))


def test_every_clip_is_in_one_batch_that_fits():
    lengths = np.random.default_rng(0).integers(1, 3000, 200).tolist()
    batches = by_length(lengths, room=6000)
    assert sorted(place for batch in batches for place in batch) == list(range(200))
    sizes = [len(batch) * max(lengths[place] for place in batch) for batch in batches]
    assert max(sizes) <= 6000 and sum(sizes) < 1.05 * sum(lengths)
    assert by_length([]) == [] and by_length([9], room=1) == [[0]]


@pytest.mark.parametrize(("precision", "most"), [("full", 0.002), ("half", 0.2)])
def test_clips_in_a_batch_are_heard_as_they_are_alone(in_torch, monkeypatch, precision, most):
    model, clips = in_torch.recogniser, [SPEECH[:length] for length in (40_000, 1, 8160, 8320, 23_999)]
    alone = [model.posteriors(samples) for samples in clips]
    monkeypatch.setattr(model, "batching", precision)
    for own, together in zip(alone, model.posteriors_of(clips), strict=True):
        np.testing.assert_allclose(np.exp(together.log_probs), np.exp(own.log_probs), atol=most)


def test_batches_give_the_same_rows_in_order_and_resume(in_torch, monkeypatch, tmp_path):
    (silence := tmp_path / "silence.wav").write_bytes(encode_audio(np.zeros(SAMPLE_RATE, np.float32)))
    inputs = [Clip(silence, "silence", listed=True), packaged("assets/example.opus")]
    alone = [(row.identity.row_id, row.final.text) for row in in_torch.stream(inputs)]
    monkeypatch.setattr(in_torch.recogniser, "batching", "full")
    with Journal(tmp_path / "journal") as journal:
        next(row for row in in_torch.stream(inputs, journal=journal) if row.final.text)
    with Journal(tmp_path / "journal") as journal:
        assert len(journal) == 2
        rows = list(in_torch.stream(inputs, journal=journal))
    assert [(row.identity.row_id, row.final.text) for row in rows] == alone and len(alone) == 3


@pytest.mark.parametrize("batching", [None, "full"])
def test_an_unreadable_file_costs_no_row_of_the_files_before_it(in_torch, monkeypatch, tmp_path, batching):
    (bad := tmp_path / "bad.mp3").write_text("not sound")
    monkeypatch.setattr(in_torch.recogniser, "batching", batching)
    with Journal(tmp_path / "journal") as journal:
        with pytest.raises(UserError, match="not a recording"):
            list(in_torch.stream(packaged("assets/example.opus"), bad, journal=journal))
        assert [row.identity.row_id for row in journal.rows()] == ["example-0001", "example-0002"]
