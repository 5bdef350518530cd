import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from distributed import LocalCluster

from nko_workbench import Workbench
from nko_workbench.acoustic.config import PRESETS
from nko_workbench.acoustic.model import Model
from nko_workbench.agp.calibration.folder import fit_prior
from nko_workbench.errors import UserError
from nko_workbench.evidence.posteriors import NKO_ALPHABET
from nko_workbench.files import packaged
from nko_workbench.manifests import read_manifest
from nko_workbench.script.normal import phonemic
from nko_workbench.settings import Settings
from nko_workbench.training import catalogue
from nko_workbench.training.catalogue import data_set, data_set_names, hub_clips
from nko_workbench.training.examples import clip_examples
from nko_workbench.training.features import FeatureCache
from nko_workbench.training.runs import train
from nko_workbench.training.trainer import Schedule, Trainer
from nko_workbench.training.validation import validation_split

SETTINGS = Settings.load().override({"training.batch_seconds": 4, "training.learning_rate": 0.003})


def test_a_new_head_learns_and_its_folder_transcribes(spoken, tmp_path, caplog):
    clips = read_manifest(spoken)
    unalignable = replace(clips[0], id="too-wordy", text="an bɛ taa so " * 40)
    settings = SETTINGS.override({"training.epochs": 30, "training.patience": 30})
    result = train(
        [*clips[6:], unalignable], tmp_path / "model", settings, PRESETS["tiny"], validation=clips[1:6]
    )
    assert "too short for their text: too-wordy" in caplog.text
    assert min(epoch.cer for epoch in result.history) < 0.5
    trained = Workbench(tmp_path / "model")
    assert trained.governor.calibration.model_id == trained.model_id
    assert trained.recogniser.summary == result.summary
    assert any(row.final.text for row in trained.transcribe(clips[1:4]))
    with pytest.raises(UserError, match="already exists"):
        train(clips, tmp_path / "model", settings)


def test_a_manifests_splits_are_kept_and_learned_clips_never_test(spoken, tmp_path):
    names = ["train"] * 8 + ["Dev"] * 3 + ["test"] * 2
    clips = [
        replace(clip, extra={"split": name}) for clip, name in zip(read_manifest(spoken), names, strict=False)
    ]
    settings = SETTINGS.override({"training.epochs": 1})
    summary = train(clips, tmp_path / "first", settings, PRESETS["tiny"]).summary
    assert "on 3 clips" in summary and "on 2 test clips" in summary
    assert "learned from 8 clips" in (tmp_path / "first/README.md").read_text(encoding="utf-8")
    further = train(clips[:4], tmp_path / "second", settings, str(tmp_path / "first"), validation=clips[6:10])
    assert "on 2 clips" in further.summary


def test_tags_are_no_words_of_a_prior():
    prior = fit_prior(["an bɛ [noise] taa [cs] so"], NKO_ALPHABET)
    assert prior.words == set(phonemic("an bɛ taa so").split())


def test_a_resumed_run_ends_where_an_unbroken_one_does(spoken, tmp_path):
    def run(checkpoint, scores):
        model = Model.new(PRESETS["tiny"], SETTINGS)
        cache, examples = FeatureCache(model.encoder, 1), clip_examples(read_manifest(spoken)[:8])
        cache.fill(examples)
        trainer = Trainer(
            model.head, model.alphabet, examples, cache, Schedule(9, batch_seconds=4, patience=2)
        )
        return trainer.fit(lambda head: scores.pop(0), checkpoint), model.head.state_dict()

    history, weights = run(None, [0.9, 0.8, 0.5, 0.6, 0.7])
    with pytest.raises(IndexError):
        run(tmp_path / "checkpoint", [0.9, 0.8])
    resumed_history, resumed = run(tmp_path / "checkpoint", [0.5, 0.6, 0.7])
    assert len(history) == 5
    assert resumed_history == history
    torch.testing.assert_close(resumed, weights)


def test_the_cache_keeps_to_its_limit(spoken, tmp_path, monkeypatch, caplog):
    encoder = Model.new(PRESETS["tiny"], SETTINGS).encoder
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache, examples = FeatureCache(encoder, 2e-4), clip_examples(read_manifest(spoken)[:12])
    cache.fill(examples)
    assert 0 < sum(file.stat().st_size for file in tmp_path.rglob("*.npy")) < 2.1e5
    assert "encoded in every epoch" in caplog.text
    assert all(abs(len(cache(example)) - cache.frames(example)) <= 1 for example in examples)


def test_validation_shares_no_speaker_or_else_no_text(spoken):
    examples = clip_examples(read_manifest(spoken))
    training, held, _ = validation_split(examples, 0.2, seed=0)
    assert not {e.speaker for e in training} & {e.speaker for e in held}
    training, held, _ = validation_split([replace(e, speaker="one") for e in examples], 0.2, seed=0)
    assert held
    assert not {e.label for e in training} & {e.label for e in held}


def local_copy(name, columns, spoken, folder):
    """A corpus with the published configuration and columns, in local Parquet files, and its TOML."""
    hub, clips = data_set(name).hub, read_manifest(spoken)
    (folder / hub.config).mkdir(parents=True)
    for split, part in {"train": clips[:20], "test": clips[20:24]}.items():
        rows = [
            {"audio": {"bytes": clip.path.read_bytes(), "path": clip.path.name}, "duration": clip.duration}
            | dict.fromkeys(columns[1:], "not the reference")
            | {columns[0]: f"[noise] {clip.text}"}
            for clip in part
        ]
        features = {"info": {"features": {"audio": {"_type": "Audio"}}}}
        features["info"]["features"] |= {column: {"_type": "Value", "dtype": "string"} for column in columns}
        features["info"]["features"]["duration"] = {"_type": "Value", "dtype": "float64"}
        table = pa.Table.from_pylist(rows).replace_schema_metadata({"huggingface": json.dumps(features)})
        pq.write_table(table, folder / hub.config / f"{split}-00000-of-00001.parquet", 2)
    files = [{"split": split, "path": f"{hub.config}/{split}-*"} for split in ("train", "test")]
    card = {"configs": [{"config_name": hub.config, "data_files": files}]}
    (folder / "README.md").write_text(f"---\nconfigs: {json.dumps(card['configs'])}\n---\n")
    description = packaged(f"data_manifests/{name}.toml").read_text(encoding="utf-8")
    (path := folder.with_suffix(".toml")).write_text(
        description.replace(f'"{hub.repository}"', f'"{folder}"'), "utf-8"
    )
    return path


@pytest.mark.parametrize(
    ("name", "columns"),
    [("kunkado", ["corrected-label", "semi-label"]), ("bam-asr-early", ["bam", "french"])],
)
def test_a_hub_corpus_streams_into_clips(name, columns, spoken, tmp_path):
    corpus = data_set(str(local_copy(name, columns, spoken, tmp_path / name)))
    wanted = clip_examples(read_manifest(spoken)[20:24])
    streamed = clip_examples(hub_clips(corpus, "test"))
    assert [(e.label, e.sound().tolist()) for e in streamed] == [
        (e.label, e.sound().tolist()) for e in wanted
    ]
    assert len(hub_clips(corpus, "train", max_hours=1e-6)) == 1


def test_a_stream_resumes_and_a_limit_takes_a_sample(spoken, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    corpus = data_set(str(local_copy("afvoices", ["text"], spoken, tmp_path / "afvoices")))
    fetched, keep = [], catalogue._kept

    def until_the_line_drops(row, *rest):
        if len(fetched) >= limit:
            raise ConnectionError
        fetched.append(row["audio"]["path"])
        return keep(row, *rest)

    monkeypatch.setattr(catalogue, "_kept", until_the_line_drops)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    limit = 13
    with pytest.raises(UserError, match="goes on from here"):
        hub_clips(corpus, "train")
    limit = 21  # Only the piece that was cut short is fetched again.
    clips = hub_clips(corpus, "train")
    assert [clip.text for clip in clips] == [f"[noise] {clip.text}" for clip in read_manifest(spoken)[:20]]
    sample = hub_clips(corpus, "train", max_hours=sum(clip.duration for clip in clips) / 3600 / 3)
    places = [clips.index(clip) for clip in sample]
    assert 4 <= len(places) <= 10 and min(places) < 10 < max(places)


def test_one_command_trains_on_a_hub_corpus_with_two_processes(spoken, tmp_path):
    corpus = local_copy("afvoices", ["text", "label-v1", "label-v2"], spoken, tmp_path / "afvoices")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [
        Path(sys.executable).with_name("nko"),
        "train",
        corpus,
        "--preset=tiny",
        "--latin",
        "--tune-encoder",
        "--epochs=2",
    ]
    result = subprocess.run(
        [*launch, *rendezvous, *command, "-o", tmp_path / "model"],
        capture_output=True,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        timeout=400,
    )
    assert result.returncode == 0, result.stderr
    assert "on 2 processes" in result.stderr
    assert result.stdout.count("on 4 test clips") == 1
    card = (tmp_path / "model/README.md").read_text(encoding="utf-8")
    assert "RobotsMali" in card and "license: cc-by-4.0" in card and "licence is CC BY 4.0" in card
    assert "ɛ" in json.loads((tmp_path / "model/config.json").read_bytes())["symbols"]


def test_the_catalogue_describes_the_local_data(shared_data, caplog):
    local = [described for name in data_set_names() if (described := data_set(name)).folder]
    assert {described.folder for described in local} == {
        f"{p.parent.name}/{p.name}" for p in shared_data.glob("*/*/")
    }
    assert all(
        described.file(shared_data, name).is_file() for described in local for name in described.sha256
    )
    assert not caplog.text


def test_a_dask_cluster_extracts_the_same_features(spoken, tmp_path, monkeypatch):
    encoder, examples = Model.new(PRESETS["tiny"], SETTINGS).encoder, clip_examples(read_manifest(spoken)[:6])
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        cache = FeatureCache(encoder, 1, cluster.scheduler_address)
        cache.fill(examples)
    assert len(list(tmp_path.rglob("*.npy"))) == 6
    assert all((cache(example) == encoder(example.sound()).astype("float16")).all() for example in examples)
