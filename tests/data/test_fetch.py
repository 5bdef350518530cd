"""Local git repositories, shaped as the origins are, stand in for them."""

import base64
import json
import re
import subprocess

import numpy as np
import pytest

from nko_workbench.audio.reading import encode_audio
from nko_workbench.data.fetching import fetch
from nko_workbench.data.pairs import word_pairs
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.manifests import read_manifest
from nko_workbench.training.catalogue import data_set, data_set_names

SOUND = encode_audio(np.sin(np.arange(8000, dtype=np.float32) / 9) / 2)
GAMES = [
    f"assets/jsons/{name}Page.json" for name in ("chooseCorrectSpell", "questionsChoseContex", "wordComplet")
]
FLORES = "data/common-parallel-corpora"


def words(**by_sound):
    return json.dumps([{"word": word, "audio": f"nkalanSound/{name}.mp3"} for name, word in by_sound.items()])


PLAYER = {
    "source": ["Audio('test/griots_r1-0-500.wav')"],
    "outputs": [f'<source src="data:audio/x-wav;base64,{base64.b64encode(SOUND).decode()}">'],
}
# For each data set: the files at each of its commits, then the text, speaker and label of its clips.
RECORDED = {
    "bambara_words": (
        {f"assets/nkalanSound/{name}.mp3": SOUND for name in ("eau", "maison", "rien")}
        | {GAMES[0]: words(eau="Ji")},
        dict.fromkeys(GAMES, words(eau="jii", maison="so")),
        [("ji", "anbekalan", None), ("so", "anbekalan", None)],
    ),
    "swahili": (
        {"data/records/test/a_1.wav": SOUND, "data/raw_text_file.txt": "a_0:Asante\na_1:Saa: moja\n"},
        [("Saa: moja", "swahili_gitau_s1", None)],
    ),
    "swahili_radio": (
        {"data/train/S/a.wav": SOUND, "data/train/S/b.wav": SOUND},
        {"metadata.csv": "filename,transcription\na,habari\nb,<music>\n"},
        [("habari", "swahili_alffa_S", None)],
    ),
    "kinyarwanda": (
        {"val/a.wav": SOUND, "chars.txt": "a 2 3 1 2\n", "charset.json": "{' ': 1, 'u': 2, \"'\": 3}"},
        [("u' u", "kinyarwanda_ishimwe_s1", None)],
    ),
    "yoruba": (
        {
            "recordings/s/a.wav": SOUND + bytes(9000),
            "recordings/s/b.wav": b"",
            "split_text/p.txt": "omi\nile ## .\n",
        }
        | {"recordings/s/s_linker.txt": "/x/p.txt (line 2) ; /x/s/a.wav\n/x/p.txt (line 1) ; /x/s/b.wav\n"},
        [("ile", "yoruba_ogunlao_ogun", None)],
    ),
    "twi": (
        {"clips/a.mp3": SOUND, "validated.tsv": 'client_id\tpath\tsentence\n0123456789\ta.mp3\t"Aane\n'}
        | {"other.tsv": "client_id\tpath\tsentence\n"},
        [('"Aane', "twi_commonvoice_01234567", None)],
    ),
    "librispeech_test_other": (
        {"audio_data/librispeech_test-other/7/7-1-0.flac": SOUND},
        {"is21_deep_bias/ref/test-other.biasing_100.tsv": "7-1-0\tgood day\t[]\n"},
        [("GOOD DAY", "librispeech_testother_7", None)],
    ),
    "maninka_commands": (
        {
            "tests/test_data/r1_s2_d3_maninka__x__1_one.wav": SOUND,
            "scripts/webdemo/static/agent_speech/ma/yes.mp3": SOUND,
        },
        [(None, "nicolingua_s2", "1_one"), (None, "nicolingua_agent", "yes")],
    ),
    "noise": ({"001 - Rain/1-1-A.ogg": SOUND, "001 - Rain/1-40730-A.ogg": SOUND}, [(None, None, "Rain")]),
    "griot": (
        {"notebooks/fine-tuning-quartznet-on-bam-asr-all.ipynb": json.dumps({"cells": [PLAYER]})},
        [(None, "griots_r1", None)],
    ),
}
CONLLU = (
    "# text = <>Ji</>\n1\t<>\t_\tPUNCT\t_\t_\t2\tp\t_\t_\n2\tJi\tjí\tNOUN\tn\t_\t0\troot\t_\tGloss=eau|A=b\n"
)
WRITTEN = {
    "jeli_asr": (
        {
            "revision/griots_r10.tsv": "0\t1\tkɔfɛ\taprès\n",
            "revision/griots_r2.tsv": "\ufeff0\t1\tfɔlɔ\tavant\r\nx\r\n",
        },
        {"bam.txt": "kɔfɛ\nfɔlɔ\n"},
    ),
    "ud_bambara": (
        {"bm_crb-ud-test.conllu": CONLLU},
        {"sentences.txt": "Ji\n", "tokens.tsv": "form\tlemma_tonal\tupos\tgloss_fr\nJi\tjí\tNOUN\teau\n"},
    ),
    "bayelemabaga": (
        {
            "bayelemabaga/valid/dev.bam": "i ni ce\r\n",
            "bayelemabaga/valid/dev.fr": "",
            "bayelemabaga/sources.txt": "a\n",
        },
        {"dev.bam.txt": "i ni ce\n", "sources.txt": "a\n"},
    ),
    "flores_seed": (
        {f"{FLORES}/flores-200-dev/{code}.dev": code for code in ("bam_Latn", "dyu_Latn", "nqo_Nkoo")}
        | {f"{FLORES}/multitext-nllb-seed/{code}": code for code in ("bam_Latn", "nqo_Nkoo")},
        {f"flores_dev.{code}.txt": code for code in ("bam_Latn", "dyu_Latn", "nqo_Nkoo")}
        | {f"seed.{code}.txt": code for code in ("bam_Latn", "nqo_Nkoo")},
    ),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def stand_in(folder, name, *commits):
    """The data set's own file, with a local origin that has these commits, and then one that spoils them all."""
    (origin := folder / "origin").mkdir()
    git, hashes = ["git", "-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.org"], []
    for files in (*commits, dict.fromkeys(commits[0], "spoilt")):
        write(origin, files)
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "files"]):
            subprocess.run(git + step, check=True, capture_output=True)
        hashes.append(subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip())
    text = packaged(f"data_manifests/{name}.toml").read_text(encoding="utf-8").partition("[sha256]")[0]
    text = re.sub(
        r"\b[0-9a-f]{40}\b", lambda _: hashes.pop(0), re.sub(r'https://[^"]+', origin.as_uri(), text)
    )
    write(folder, {f"{name}.toml": text})
    return str(folder / f"{name}.toml")


@pytest.fixture(autouse=True)
def only_local_origins(monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")


@pytest.mark.parametrize("name", RECORDED)
def test_recordings_are_laid_out_from_the_pinned_commit(name, tmp_path):
    *commits, expected = RECORDED[name]
    (folder,) = fetch(tmp_path / "data", [stand_in(tmp_path, name, *commits)])
    clips = read_manifest(folder / "manifest.jsonl")
    assert [(clip.text, clip.speaker, clip.extra.get("label")) for clip in clips] == expected
    assert all(clip.path.read_bytes() == SOUND and clip.duration == 0.5 for clip in clips)
    assert list(folder.parent.iterdir()) == [tmp_path / "data" / data_set(name).folder]


@pytest.mark.parametrize("name", WRITTEN)
def test_text_is_laid_out_from_the_pinned_commit(name, tmp_path):
    files, expected = WRITTEN[name]
    (folder,) = fetch(tmp_path / "data", [stand_in(tmp_path, name, files)])
    assert {file.name: file.read_bytes().decode() for file in folder.glob("*.t*")} == expected


def test_words_are_paired_by_meaning_and_sound(tmp_path):
    dictionary = "baba_mamadi_diane_parallel_001"
    write(tmp_path, {"en_bm.tsv": "one\tkelen\ntwo\tfila\n", "en_bm-Nkoo.tsv": "one\tߞߋߟߋ\ntwo\tߛߏ\n"})
    write(tmp_path, {f"{dictionary}.fra_Latn.txt": "eau\n", f"{dictionary}.nqo_Nkoo.txt": "ߖߌ\n"})
    write(tmp_path, WRITTEN["ud_bambara"][1])
    found = {name: text.splitlines()[1:] for name, text in word_pairs(tmp_path, tmp_path, tmp_path).items()}
    assert found == {"gatitos.tsv": ["kelen\tߞߋߟߋ\tB\tone"], "ud_diane.tsv": ["jí\tߖߌ\tA\tNOUN:eau"]}


def test_a_failure_is_named_leaves_nothing_and_spares_the_rest(nko, tmp_path):
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    lacking = stand_in(tmp_path / "a", "ud_bambara", {"other.conllu": CONLLU})
    good = stand_in(tmp_path / "b", "jeli_asr", WRITTEN["jeli_asr"][0])
    result = nko("data", "fetch", lacking, "jeli", good, "--data", tmp_path / "data", check=False)
    assert result.returncode == 1 and "has no bm_crb-ud-test.conllu" in result.stderr
    assert "There is no data set jeli" in result.stderr and "Traceback" not in result.stderr
    assert [str(path) for path in (tmp_path / "data/text").iterdir()] == result.stdout.splitlines()


def test_a_set_that_is_there_is_left_alone_and_a_lost_origin_is_named(tmp_path):
    source = stand_in(tmp_path, "jeli_asr", WRITTEN["jeli_asr"][0])
    (folder,) = fetch(tmp_path / "data", [source])
    (folder / "bam.txt").write_text("my own")
    (tmp_path / "origin").rename(tmp_path / "gone")
    assert (
        list(fetch(tmp_path / "data", [source])) == [folder] and (folder / "bam.txt").read_text() == "my own"
    )
    with pytest.raises(UserError, match="Cannot fetch file:"):
        list(fetch(tmp_path / "other", [source]))


def test_every_set_is_on_the_hub_or_can_be_fetched():
    assert all(bool(each.hub) != bool(each.layout) for each in map(data_set, data_set_names()))
