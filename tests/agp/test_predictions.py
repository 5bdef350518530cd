import json

import numpy as np
import pytest

from nko_workbench.agp.row import read_rows
from nko_workbench.errors import UserError
from nko_workbench.evidence.simulation import simulate
from nko_workbench.script.normal import phonemic


@pytest.fixture
def govern(run, toy_folder, tmp_path):
    def govern(*lines, options=()):
        (path := tmp_path / "theirs.jsonl").write_text(
            "\r\n\r\n".join(map(json.dumps, lines)), encoding="utf-8-sig"
        )
        run("govern", path, "--model", toy_folder, "-o", tmp_path / "rows.jsonl", *options)
        return list(read_rows(tmp_path / "rows.jsonl"))

    return govern


@pytest.mark.parametrize(
    ("text", "heard", "edits"),
    [
        ("an bɛ [noise] taa <RIRES>", "an bɛ taa", 0),
        ("an bɛ [noise] taa", "an bɛ [noise] taa", 0),
        ("mɔgɔ 3", "mɔgɔ saba", 0),
        ("mɔgɔ 3", "mɔgɔ 3", 0),
        ("mògò bè sèbèn kè", "mɔgɔ bɛ sɛbɛn kɛ", 0),
        ("mògò bè sèbèn kè", "mògò bè sèbèn kè", 0),
        ("an bɛ [cs] taa", "an bɛ direct taa", None),
    ],
)
def test_a_right_transcript_has_no_errors_however_its_reference_is_marked_up(govern, text, heard, edits):
    (row,) = govern({"text": text, "pred_text": heard})
    assert row.asr.edits == edits


def test_tones_are_scored_on_request(run, tmp_path):
    (path := tmp_path / "theirs.jsonl").write_text(json.dumps({"text": "ߡߛߏ߬ ߓߊ߫", "pred_text": "ߡߏ߬ߛߏ߬ ߓߊ߬"}))
    run("evaluate", path, "--tones", "--json", "-o", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_bytes())
    assert (report["latin"]["cer_before"]["count"], report["toned"]["count"]) == (0, 1)


def test_text_alone_gets_an_abstention_and_a_score(govern, run, tmp_path):
    scalars = {"transition_pressure": 0.9, "stability": 0.1}
    plain, listed = govern(
        {"audio_filepath": "a.wav", "pred_text": "An bɛta.", "text": "an bɛ taa", "duration": 1.5},
        {
            "id": 7,
            "pred_text": "an bɛta",
            "text": "an bɛ taa",
            "n_best": [["an bɛ taa", -2]],
            "scalars": scalars,
        },
    )
    assert (plain.final.text, plain.asr.edits, plain.spans[-1].end) == ("An bɛta.", 2, 1.5)
    assert (listed.identity.row_id, listed.trajectory.state, listed.corrections[0].delta) == (
        "7",
        "boundary",
        2,
    )
    for row in plain, listed:
        assert (
            row.corrections[0].decision == "abstain" and "no acoustic evidence" in row.corrections[0].reason
        )
    for name in "theirs.jsonl", "rows.jsonl":
        rate = json.loads(run("evaluate", tmp_path / name, "--json"))["latin"]["cer_after"]
        assert (rate["count"], rate["out_of"]) == (4, 18)


def test_posteriors_in_nemos_layout_are_governed(govern, tmp_path):
    heard = simulate(phonemic("u bɛ mulo feere").replace(phonemic("mu"), "ߡ[ߎ|ߊ]"))
    blank_last = np.roll(heard.log_probs, -1, axis=1)
    np.save(tmp_path / "a.npy", blank_last)
    line = {
        "pred_text": heard.greedy(),
        "vocabulary": heard.alphabet.symbols[1:],
        "duration": 1.2,
        "model_id": "toy",
    }
    rows = govern(
        line | {"posteriors": "a.npy"},
        line | {"posteriors": np.exp(blank_last).tolist()},
        line | {"posteriors": "a.npy", "pred_text": phonemic("u bɛ malo feere")},
    )
    assert [row.final.latin for row in rows] == ["u bɛ malo feere"] * 3
    assert [len(row.corrections) for row in rows] == [1, 1, 0]


def test_word_pieces_and_impossible_texts_abstain(govern):
    line = {"posteriors": [[0.1, 0.1, 0.8]], "frame_seconds": 0.08}
    pieces, long = govern(
        line | {"pred_text": "an", "alphabet": ["▁an", "bɛ"]},
        line | {"pred_text": "aaa", "alphabet": [" ", "a"]},
    )
    assert "word pieces" in pieces.corrections[0].reason and "cannot spell" in long.corrections[0].reason


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ({"audio_filepath": "a.wav"}, "line 3: neither a row nor a line with pred_text"),
        ({"pred_text": None}, "line 3: pred_text"),
        ({"pred_text": "a", "posteriors": [[1.0]]}, "need an alphabet"),
        ({"pred_text": "a", "posteriors": "gone.npy", "alphabet": ["a"]}, "cannot read gone.npy"),
        ({"pred_text": "a", "posteriors": [[1, 0], [1]], "alphabet": ["a"]}, "table of numbers"),
        ({"pred_text": "a", "posteriors": [[1, 0, 0, 0]], "alphabet": ["a"]}, "4 columns"),
        ({"pred_text": "a", "scalars": {"novelty": 3}}, "scalars.novelty"),
        ({"pred_text": "a", "offset": 1e308}, "line 3: offset"),
        ({"pred_text": "a", "posteriors": [[1, 0]], "alphabet": ["a"], "duration": 1e-320}, "frame_seconds"),
        ({"schema": 99}, "needs a newer"),
        ({"schema": 1}, "not a valid row: identity"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_written(govern, tmp_path, line, said):
    with pytest.raises(UserError, match=said):
        govern({"pred_text": "an"}, line)
    assert not (tmp_path / "rows.jsonl").exists()


def test_a_correction_of_a_missing_word_is_refused(govern, toy_rows):
    row = next(row for row in toy_rows if row.corrections).model_dump(mode="json")
    with pytest.raises(UserError, match="names a word"):
        govern(row | {"asr": row["asr"] | {"hypothesis": ""}})


def test_the_input_is_never_overwritten(run, rows_file):
    with pytest.raises(UserError, match="also an input"):
        run("govern", rows_file, "-o", rows_file)


def test_the_printed_report(run, rows_file):
    text = run("evaluate", rows_file)
    assert all(
        part in text for part in ("CER, Latin, raw", "accepted regressions", "oracle", "Release gate: GO")
    )
