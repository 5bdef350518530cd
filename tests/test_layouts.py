"""Each layout that speech data sets come in gives the same two clips, from its manifest and from its folder."""

import gzip
import json
from pathlib import Path

import pytest

from nko_workbench.errors import UserError
from nko_workbench.manifests import expand_inputs, read_manifest

FIRST, SECOND = '"I ni ce," a ko.', "An bɛ taa"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def recording(name, source=None, kind="file", channels=(0,)):
    sources = [{"type": kind, "channels": channels, "source": source or f"set/wav/{name}.wav"}]
    return {"id": name, "sources": sources, "sampling_rate": 16000, "num_samples": 160000, "duration": 10}


def supervision(name, text, **more):
    return {"id": name, "recording_id": name, "start": 0, "duration": 2, "channel": 0, "text": text} | more


def cut(name, *said, **more):
    whole = {"id": f"{name}-0", "start": 0, "duration": 10, "channel": 0, "type": "MonoCut"}
    return whole | {"supervisions": said, "recording": recording(name)} | more


# The manifest, the other files, where the sound is, and the speaker, language and split of the first clip.
LAYOUTS = {
    "Common Voice": (
        {
            "dev.tsv": "client_id\tpath\tsentence_id\tsentence\tup_votes\tage\tlocale\tsegment\n"
            f"7d9c\ta.mp3\tf1\t{FIRST}\t2\t\tbm\t\n8e0d\tb.mp3\tf2\t{SECOND}\t2\t\tbm\t\n",
            "train.tsv": "client_id\tpath\tsentence\n",
            "clip_durations.tsv": "clip\tduration[ms]\na.mp3\t2000\n",
        },
        "clips/{}.mp3",
        ("7d9c", "bam", "dev"),
    ),
    "Hugging Face CSV": (
        {"test/metadata.csv": f'file_name,transcription\na.wav,"""I ni ce,"" a ko."\nb.wav,{SECOND}\n'},
        "test/{}.wav",
        (None, None, "test"),
    ),
    "Hugging Face JSON": (
        {
            "metadata.jsonl": lines(
                {"file_name": "data/a.wav", "text": FIRST, "speaker_id": 3, "id": 1},
                {"file_name": "data/b.wav", "text": SECOND, "speaker_id": 4, "id": 1},
            )
        },
        "data/{}.wav",
        ("3", None, None),
    ),
    "LJSpeech": ({"metadata.csv": f"a|{FIRST}|\nb|An bɛ t.|{SECOND}\n"}, "wavs/{}.wav", (None, None, None)),
    "LJSpeech with speakers": (
        {"metadata.csv": f"a|awa|{FIRST}\nb|awa|{SECOND}\n"},
        "wavs/{}.wav",
        ("awa", None, None),
    ),
    "FLEURS": (
        {
            "sw_ke/train.tsv": f"12\ta.wav\t{FIRST}\ti ni ce a ko\ti | n i |\t32000\tFEMALE\n"
            f"12\tb.wav\t{SECOND}\tan bɛ taa\ta n |\t32000\tMALE\n"
        },
        "sw_ke/audio/train/{}.wav",
        (None, "swh", "train"),
    ),
    "Kaldi": (
        {
            "data/test/wav.scp": "a wav/a.wav\nb flac -c -d -s wav/b.wav |\n",
            "data/test/text": f"a {FIRST}\nb\t{SECOND}\n",
            "data/test/utt2spk": "a awa\nb b\n",
        },
        "wav/{}.wav",
        ("awa", None, "test"),
    ),
    "Lhotse supervisions": (
        {
            "bam_supervisions_dev.jsonl.gz": lines(
                supervision("a", FIRST, speaker="awa", language="Bambara"), supervision("b", SECOND)
            ),
            "bam_recordings_dev.jsonl.gz": lines(recording("a"), recording("b")),
        },
        "wav/{}.wav",
        ("awa", "bam", "dev"),
    ),
    "Lhotse cuts": (
        {"cuts.jsonl": lines(cut("a", supervision("a", FIRST)), cut("b", supervision("b", SECOND)))},
        "wav/{}.wav",
        (None, None, None),
    ),
}


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def make(files, sound="wav/{}.wav"):
    """Write the files under `set`, with two recordings, and return the first file."""
    for name, text in (files | {sound.format("a"): "", sound.format("b"): ""}).items():
        (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return f"~/set/{next(iter(files))}"


def gist(clips):
    return [(clip.id, clip.path.stem, clip.text) for clip in clips]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_from_its_file_and_its_folder(layout):
    files, sound, about = LAYOUTS[layout]
    manifest = make(files, sound)
    for clips in (
        read_manifest(manifest),
        read_manifest("set"),
        *map(expand_inputs, [[manifest], ["~/set"]]),
    ):
        assert gist(clips) == [("a", "a", FIRST), ("b", "b", SECOND)]
        assert (clips[0].speaker, clips[0].language, clips[0].extra.get("split")) == about


@pytest.mark.parametrize(
    "files",
    [
        {"test.csv": "path,sentence\nwav/a.wav,AN BƐ TAA\n"},
        {"list.csv": "Audio\n\nFichier;Texte\nwav\\a.wav;AN BƐ TAA\n"},
        {"m.csv": 'ID|Text|\n"wav/a"|"AN BƐ TAA"||\n||\n'},
        {"m.manifest": lines({"audio_filepath": "set/wav/a.wav", "text": "AN BƐ TAA"})},
        {"m.json": lines({"audio_filename": "~/set/wav/a.wav", "normalized_text": "AN BƐ TAA"})},
        {"m.json": lines({"audio_filepath": "wav/a.wav", "text_filepath": "a.txt"}), "a.txt": "AN BƐ TAA\n"},
        {"m.json": json.dumps([cut("a", supervision("a", "AN BƐ TAA"))], indent=2)},
        {
            "recordings.jsonl": lines(recording("a")),
            "supervisions.jsonl": lines(supervision("a", "AN BƐ TAA")),
        },
    ],
)
def test_other_names_and_places(files):
    [clip] = expand_inputs([make(files)])
    assert (clip.path.resolve(), clip.text) == (Path("set/wav/a.wav").resolve(), "AN BƐ TAA")


@pytest.mark.parametrize(
    ("files", "channel"),
    [
        ({"wav.scp": "tape sph2pipe -f wav -p -c 2 wav/a.wav |", "segments": "x tape 61.5 63.5"}, 2),
        ({"wav.scp": "tape wav/a.wav", "segments": "x tape 61.5 63.5"}, None),
        ({"m.csv": "path;start;end\nwav/a.wav;61,5;63,5\nwav/a.wav;70;71"}, None),
        (
            {
                "cuts.jsonl": lines(
                    cut("a", supervision("a", "", start=1.5, channel=1), start=60)
                    | {"recording": recording("a", channels=(0, 1))}
                )
            },
            2,
        ),
    ],
)
def test_a_part_of_a_recording(files, channel):
    clip = read_manifest(make(files))[0]
    assert (clip.offset, clip.duration, clip.channel) == (61.5, 2, channel)


@pytest.mark.parametrize(
    "command",
    [
        "touch ran",
        "sox wav/a.wav -t wav - speed 0.9",
        "cat wav/a.wav; touch ran",
        "ffmpeg -ss 5 -i wav/a.wav -",
    ],
)
def test_a_command_is_never_run_nor_taken_for_its_file(command):
    for files in ({"wav.scp": f"a {command} |"}, {"r.jsonl": lines(recording("a", command, "command"))}):
        with pytest.raises(UserError, match="line 1: its sound comes from a command"):
            read_manifest(make(files))
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"wav.scp": "a wav/a.wav", "text": "a taa\nc na"}, "text: line 2: wav.scp has no 'c'"),
        ({"wav.scp": "a wav/a.wav", "text": "a d?m?"}, "text: line 1: letters were lost"),
        ({"wav.scp": "a wav/a.wav", "segments": "x a 0 1\ny b 0 1"}, "segments: line 2: wav.scp has no 'b'"),
        ({"supervisions.jsonl": lines(supervision("a", "taa"))}, "Put Lhotse's recordings beside it"),
        ({"r.jsonl": lines(recording("a") | {"transforms": [{"name": "Speed"}]})}, "changed by Speed"),
        ({"c.jsonl": lines({"id": "m", "type": "MixedCut", "tracks": []})}, "a mixed cut"),
        ({"c.jsonl": lines(cut("a", recording=None))}, "line 1: recording"),
        ({"metadata.csv": "wav/a|taa\nwav/b"}, "line 2: not a name and"),
    ],
)
def test_what_cannot_be_read_is_named(files, cause):
    with pytest.raises(UserError, match=cause):
        read_manifest(make(files))


def test_a_missing_recording_is_not_taken_from_a_look_alike_data_set():
    manifest = make({"m.csv": "path\nwav/a.wav\nwav/c.wav"})
    Path("wav").mkdir()
    Path("wav/c.wav").touch()
    assert len(read_manifest(manifest)) == 2
    Path("wav/a.wav").touch()
    with pytest.raises(UserError, match="line 3: no audio file"):
        read_manifest(manifest)


def test_a_folder_loses_no_recording_and_takes_no_other_table_for_a_data_set():
    make({"metadata.csv": "file_name,date\ngone.wav,2026", "manifest.jsonl": "{broken"})
    assert gist(expand_inputs(["set"])) == [("wav/a", "a", None), ("wav/b", "b", None)]
    make({"metadata.csv": "file_name,text\nwav/b.wav,taa"})
    assert gist(expand_inputs(["set"])) == [("b", "b", "taa"), ("wav/a", "a", None)]
