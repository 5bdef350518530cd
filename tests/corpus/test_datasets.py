import csv
import json
import wave
from dataclasses import replace
from itertools import combinations

import pytest
from corpus_kit import make_row, put
from hypothesis import given, settings
from hypothesis import strategies as st

from nko_workbench.corpus.datasets import file_stem, write_dataset
from nko_workbench.corpus.datasets.splits import SPLITS, Item, assign_splits
from nko_workbench.corpus.ingest.labels import with_texts_kept
from nko_workbench.corpus.learning import clips_of
from nko_workbench.corpus.review import edit, exclude
from nko_workbench.corpus.store import Recording
from nko_workbench.errors import UserError
from nko_workbench.evidence.posteriors import NKO_ALPHABET
from nko_workbench.evidence.spelling import as_spoken
from nko_workbench.manifests import expand_inputs, read_manifest

from huggingface_hub import DatasetCard

TYPED = 'ߖߌ߫ | "ߛߏ߫" <'


@pytest.fixture
def filled(corpus):
    """Twenty speakers, each with a consensus row and a row that nobody vouches for."""
    for at in range(20):
        noise = float(at == 3)
        agreed = make_row(row_id=f"agreed/{at}", speaker=f"s{at}", consensus=1, noise_risk=noise)
        put(corpus, f"{at}.wav", [agreed, make_row(row_id=f"raw{at}", start=2, end=3, speaker=f"s{at}")])
    edit(corpus, "raw0", TYPED, "Awa"), exclude(corpus, "agreed/1")
    return corpus


def marked(row_id, split, speaker=None, episode=None):
    row = make_row(row_id=row_id, speaker=speaker or row_id, consensus=1)
    return row.replace(provenance=row.provenance.replace(metadata={"split": split}, episode=episode))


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


@pytest.mark.parametrize(
    ("layout", "indexes", "episode"),
    [
        ("nemo", "[tv]*.jsonl", None),
        ("huggingface", "*/metadata.jsonl", None),
        ("huggingface", "*/metadata.parquet", "2024-05-0{}"),
        ("ljspeech", "metadata.csv", None),
        ("ljspeech", "[tv]*.csv", None),
    ],
)
def test_an_export_reads_back_whole(corpus, tmp_path, layout, indexes, episode):
    texts = {"train": "Bamakɔ ka bon", "validation": "mɔgɔ 25 nana", "test": '"I ni ce," a ko.'}
    for at, (split, text) in enumerate(texts.items(), 1):
        put(corpus, f"{split}.wav", [marked(split, split, episode=episode and episode.format(at))])
        edit(corpus, split, text)
    write_dataset(corpus, layout, folder := tmp_path / "out")
    said = sorted((name, corpus.row(name).final.text, 2) for name in texts)
    for inputs in ([folder], [folder / "manifest.jsonl"], folder.glob(indexes)):
        clips = expand_inputs(inputs)
        assert sorted((c.id, as_spoken(c.text, NKO_ALPHABET, "bam"), seconds(c.path)) for c in clips) == said
        assert all(clip.extra.get("split") == clip.id for clip in clips)
        assert all(clip.speaker == clip.id for clip in clips)


def test_ljspeech_keeps_who_wrote_each_text_unless_it_is_corrected(corpus, tmp_path):
    put(
        corpus,
        "1.wav",
        [make_row(row_id=name, start=3 * at, end=3 * at + 2, consensus=1) for at, name in enumerate("ab")],
    )
    write_dataset(corpus, "ljspeech", tmp_path / "out")
    first, second = (path := tmp_path / "out/metadata.csv").read_text("utf-8").splitlines()
    path.write_text(f"{first}\n{second.rpartition('|')[0]}|Ji kalaman\n", "utf-8")
    clips = list(with_texts_kept(expand_inputs([path]), path.name))
    assert [(clip.speaker, bool(clip.typed_in)) for clip in clips] == [("voice-1", False), ("voice-1", True)]
    assert clips[1].text == "Ji kalaman"


def loaded(folder):
    """The lines by id, as a trainer gets them."""
    import datasets

    # As Arrow tables, since to decode the sound it would need torchcodec and the FFmpeg libraries.
    splits = datasets.load_dataset(str(folder), cache_dir=str(folder.with_name("cache")), streaming=True)
    assert set(splits) == set(SPLITS)
    tables = (table for split in splits.values() for table in split.with_format("arrow").iter(100))
    return {line["id"]: line for table in tables for line in table.to_pylist()}


def test_huggingface_keeps_episodes_that_look_like_dates(corpus, tmp_path):
    episodes = dict(zip(SPLITS, ["market day", "2024-05-01", "2024-05-02 10:00:00"], strict=True))
    for split, episode in episodes.items():
        put(corpus, f"{split}.wav", [marked(split, split, episode=episode)])
    write_dataset(corpus, "huggingface", tmp_path / "out")
    assert {name: line["episode"] for name, line in loaded(tmp_path / "out").items()} == episodes
    assert {clip.id: clip.extra["episode"] for clip in expand_inputs([tmp_path / "out"])} == episodes


def test_huggingface(filled, tmp_path):
    write_dataset(filled, "huggingface", folder := tmp_path / "out")
    lines = loaded(folder)
    assert (len(lines), lines["raw0"]["written"], lines["raw0"]["reviewer"]) == (20, TYPED, "Awa")
    assert all(seconds(line["audio"]["path"]) == line["duration"] for line in lines.values())
    card = DatasetCard.load(folder / "README.md")
    assert card.data.task_categories == ["automatic-speech-recognition"]
    assert str(tmp_path) not in card.text


def test_ljspeech_has_only_clean_rows(filled, tmp_path):
    write_dataset(filled, "ljspeech", folder := tmp_path / "out")
    with (folder / "metadata.csv").open(encoding="utf-8") as file:
        lines = {name: last for name, _, last in csv.reader(file, delimiter="|")}
    assert len(lines) == 19 and file_stem("agreed/3") not in lines
    assert lines["raw0"] == "ߖߌ߫ ߛߏ߫ <"
    assert {path.stem for path in (folder / "wavs").iterdir()} == set(lines)


def test_ljspeechs_last_column_has_tones_and_no_digits(corpus, tmp_path):
    put(corpus, "1.wav", [make_row()])
    written = edit(corpus, "a", "ߡߎ߬ߛߏ ߁߀߀").final.written
    write_dataset(corpus, "ljspeech", tmp_path / "out")
    _, first, last = (tmp_path / "out/metadata.csv").read_text("utf-8").strip().split("|")
    assert (first, last) == (written, f"ߡߎ߬ߛߏ {edit(corpus, 'a', 'kɛmɛ').final.written}")


def test_a_given_split_stands_and_nothing_of_its_speaker_or_sound_is_trained_on(corpus, tmp_path):
    rows = [("held", "Test", "Awa"), ("awa", None, "Awa"), ("dev", "dev", None), ("free", None, None)]
    for row_id, split, speaker in [*rows, ("original", None, None)]:
        put(corpus, f"{row_id}.wav", [marked(row_id, split, speaker)])
    copy = corpus.entry("original")
    corpus.put(
        Recording("copy", "copy.wav", tmp_path, 0, frozenset()), [replace(copy, row=marked("copy", "test"))]
    )
    write_dataset(corpus, "nemo", tmp_path / "out")
    found = {clip.id: clip.extra["split"] for clip in read_manifest(tmp_path / "out/manifest.jsonl")}
    assert found == {"held": "test", "awa": "test", "original": "test", "dev": "validation", "free": "train"}
    edit(corpus, "held", "so"), edit(corpus, "free", "so")
    assert [clip.id for clip in clips_of(corpus) if clip.text and clip.extra["split"] == "train"] == ["free"]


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
