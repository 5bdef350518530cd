import csv
import json
import wave
from itertools import combinations

import pytest
from corpus_kit import make_row, put
from huggingface_hub import DatasetCard
from hypothesis import given, settings
from hypothesis import strategies as st

from nko_workbench.corpus.datasets import file_stem, write_dataset
from nko_workbench.corpus.review import edit, exclude
from nko_workbench.corpus.splits import SPLITS, Item, assign_splits
from nko_workbench.errors import UserError
from nko_workbench.manifests import read_manifest

TYPED = 'ߖߌ߫ | "ߛߏ߫" <'


@pytest.fixture
def filled(corpus):
    """Twenty speakers, each with a consensus row and a row that nobody vouches for."""
    for at in range(20):
        noise = float(at == 3)
        agreed = make_row(row_id=f"agreed/{at}", speaker=f"s{at}", consensus=1, noise_risk=noise)
        put(corpus, f"{at}.wav", [agreed, make_row(row_id=f"raw{at}", start=2, end=3, speaker=f"s{at}")])
    edit(corpus, "raw0", TYPED), exclude(corpus, "agreed/1")
    return corpus


def seconds(path):
    with wave.open(str(path)) as file:
        return file.getnframes() / file.getframerate()


def test_nemo(filled, tmp_path):
    folder = tmp_path / "out"
    assert write_dataset(filled, "nemo", folder) == 20
    splits = [
        list(map(json.loads, (folder / f"{split}.jsonl").read_text("utf-8").splitlines())) for split in SPLITS
    ]
    lines = {line["id"]: line for split in splits for line in split}
    assert {name: line["basis"] for name, line in lines.items()} == {"raw0": "review"} | {
        f"agreed/{at}": "consensus" for at in range(20) if at != 1
    }
    assert all(seconds(folder / line["audio_filepath"]) == line["duration"] for line in lines.values())
    for one, other in combinations(splits, 2):
        assert not {line["speaker"] for line in one} & {line["speaker"] for line in other}


def test_reviewed_rows_make_a_manifest_for_adaptation(filled, tmp_path):
    write_dataset(filled, "nemo", tmp_path / "out", reviewed=True)
    assert [clip.text for clip in read_manifest(tmp_path / "out/manifest.jsonl")] == [
        filled.row("raw0").final.text
    ]


def test_huggingface(filled, tmp_path):
    import datasets

    write_dataset(filled, "huggingface", folder := tmp_path / "out")
    builder = datasets.load_dataset_builder(
        "audiofolder", data_dir=str(folder), cache_dir=str(tmp_path / "cache")
    )
    assert set(builder.config.data_files) == set(SPLITS)
    files = {split: str(folder / split / "metadata.jsonl") for split in SPLITS}
    tables = {
        split: datasets.Dataset.from_json(files[split], cache_dir=str(tmp_path / "cache")) for split in SPLITS
    }
    lines = {line["id"]: line for table in tables.values() for line in table}
    assert (len(lines), lines["raw0"]["written"]) == (20, TYPED)
    assert all(
        seconds(folder / line["split"] / line["file_name"]) == line["duration"] for line in lines.values()
    )
    card = DatasetCard.load(folder / "README.md")
    assert card.data.task_categories == ["automatic-speech-recognition"]
    assert str(tmp_path) not in card.text


def test_ljspeech_has_only_clean_rows(filled, tmp_path):
    write_dataset(filled, "ljspeech", folder := tmp_path / "out")
    with (folder / "metadata.csv").open(encoding="utf-8") as file:
        lines = {name: written for name, written, _ in csv.reader(file, delimiter="|")}
    assert len(lines) == 19 and file_stem("agreed/3") not in lines
    assert lines["raw0"] == "ߖߌ߫ ߛߏ߫ <"
    assert {path.stem for path in (folder / "wavs").iterdir()} == set(lines)


def test_an_export_is_whole_or_absent_and_replaces_nothing(filled, tmp_path):
    with pytest.raises(UserError, match="exists"):
        write_dataset(filled, "nemo", tmp_path)
    with pytest.raises(UserError, match="No such row"):
        write_dataset(filled, "nemo", tmp_path / "out", speaker="nobody")
    (tmp_path / "9.wav").unlink()
    with pytest.raises(UserError, match="moved"):
        write_dataset(filled, "nemo", tmp_path / "out")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_ids_make_safe_and_distinct_file_names():
    stems = [file_stem(name) for name in ("../x", "x", "X", "ߖߌ", "ߛߏ", "a" * 300, "a" * 301)]
    assert len({stem.lower() for stem in stems}) == len(stems)
    assert all(len(stem) < 80 and not set(stem) & set("./\\") for stem in stems)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(st.none() | st.integers(0, 25), st.integers(0, 25), st.integers(1, 15)),
        min_size=1,
        max_size=60,
    ),
    st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), max_size=3),
    st.sampled_from([0.05, 0.2, 0.5]),
)
def test_splits_share_no_speaker_episode_or_duplicate(rows, ties, share):
    items = [
        Item(str(at), length, None if who is None else f"s{who}", (str(where),))
        for at, (who, where, length) in enumerate(rows)
    ]
    splits = assign_splits(items, share, [(str(one), str(other)) for one, other in ties])
    assert "train" in splits.values()
    for one, other in combinations([item for item in items if item.id in splits], 2):
        places = (int(one.episodes[0]), int(other.episodes[0]))
        if (
            (one.speaker and one.speaker == other.speaker)
            or places[0] == places[1]
            or {places, places[::-1]} & set(ties)
        ):
            assert splits[one.id] == splits[other.id]


def test_a_serial_with_one_star_still_gets_three_splits():
    items = [
        Item(f"{who}{at}", 60, who if who == "star" else f"guest{at}", (str(at),))
        for at in range(100)
        for who in ("star", "guest")
    ]
    splits = list(assign_splits(items, 0.05).values())
    assert min(map(splits.count, SPLITS)) >= 8 and len(splits) >= 180
