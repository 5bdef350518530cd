"""Annotated files as people save them, and as inputs. No model is needed."""

import pytest
from pympi import Elan, Praat

from nko_workbench import UserError
from nko_workbench.annotations.choosing import segments_of, speech_tiers
from nko_workbench.annotations.elan import Eaf
from nko_workbench.annotations.segments import read_annotations
from nko_workbench.annotations.textgrid import read_labels, read_source
from nko_workbench.annotations.tiers import Interval, Tier
from nko_workbench.formats.saving import save
from nko_workbench.manifests import expand_inputs
from nko_workbench.views.example import example_row

SAID = [(1000, 2500, "I ni sɔgɔma !"), (3000, 4000, "Hɛrɛ sira ?")]
SRT = "1\n00:00:01,000 --> 00:00:02,500\nI ni sɔgɔma !\n\n2\n00:00:03,000 --> 00:00:04,000\nHɛrɛ sira ?\n"
NKO = "ߌ ߣߌ߫ ߛߐ߬ߡߊ߫"


@pytest.fixture
def sound(tmp_path):
    (path := tmp_path / "radio dɔ.wav").touch()
    return path


def beside(sound, suffix, text):
    (path := sound.with_suffix(suffix)).write_bytes(text.encode())
    return path


def read(path, **options):
    return [(each.start, each.end, each.text) for each in read_annotations(path, **options).segments]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SRT.replace("\n", "\r\n") + "\r\n\r\n",
        SRT.replace("\n\n", "\n").replace(",", "."),
        SRT.replace("1\n0", "0").replace("2\n0", "0").replace("00:00:0", "0:0").replace(",500", ",5"),
        SRT.replace("I ni ", '{\\an8}<font color="red"><i>I ni</i></font>\n'),
        "WEBVTT - radio\n\nNOTE a\nb\n\nfirst\n00:01.000 --> 00:02.500 line:0\n<c.a>I ni</c> <00:01.500>sɔgɔma !\n\n"
        "NOTE c\n\n00:03.000 --> 00:04.000\nHɛrɛ sira&nbsp;?",
    ],
)
def test_subtitles_as_people_save_them(sound, text):
    assert read(beside(sound, ".vtt" if "WEBVTT" in text else ".srt", text)) == SAID


def test_a_cue_keeps_its_speaker_and_its_tags(sound):
    text = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n<v.loud Awa K.>a <RIRES> &lt;3\n\n0:03 --> 0:04\nMUSA: A ko: ji"
    )
    found = read_annotations(beside(sound, ".vtt", text)).segments
    assert [(each.speaker, each.text) for each in found] == [("Awa K.", "a <RIRES> <3"), ("MUSA", "A ko: ji")]


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".srt", SRT.replace("00:00:03,000", "3 s 0"), "line 6: the times"),
        (".srt", SRT.replace("04,000", "02,000"), "line 6: it does not end"),
        (".srt", SRT.replace("ɔ", "?").replace("ɛ", "?"), "letters were lost"),
        (".srt", "I ni ce", "holds no subtitles"),
        (".eaf", "<ANNOTATION_DOCUMENT><HEADER>", "not a whole ELAN file"),
        (
            ".TextGrid",
            '"ooTextFile" "TextGrid" 0 4 <exists> 1 "IntervalTier" "a" 0 4 2 0 1 ""',
            "not a whole TextGrid",
        ),
        (".TextGrid", "ooBinaryFile\x08TextGrid", "binary form"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(sound, suffix, text, cause):
    with pytest.raises(UserError, match=cause):
        expand_inputs([beside(sound, suffix, text)])
    with pytest.raises(UserError, match="--sound-only"):
        expand_inputs([sound])
    assert not expand_inputs([sound], sound_only=True)[0].listed


@pytest.mark.parametrize(("mode", "codec"), [("normal", "utf-16"), ("short", "utf-8")])
def test_praats_blanks_are_gaps_unless_another_speaker_fills_them(sound, mode, codec):
    grid = Praat.TextGrid(xmax=6)
    for name, (start, end, text) in zip(("Awa", "Musa"), SAID, strict=True):
        grid.add_tier(name).add_interval(start / 1000, end / 1000, f'"{text}"')
    grid.add_tier("bell", "TextTier").add_point(1, "ding")
    grid.to_file(sound.with_suffix(".TextGrid"), codec, mode)
    assert [(clip.offset, clip.text, clip.speaker, clip.gap) for clip in expand_inputs([sound])] == [
        (0, None, None, True),
        (1, '"I ni sɔgɔma !"', "Awa", False),
        (2.5, None, None, True),
        (3, '"Hɛrɛ sira ?"', "Musa", False),
        (4, None, None, True),
    ]


def test_a_blank_is_a_speakers_only_if_it_was_cut_out_on_their_tier():
    awa = Tier("Awa", [Interval(0, 1000, "I ni ce"), Interval(1000, 9000, "")])
    musa = Tier("Musa", [Interval(0, 2000, ""), Interval(2000, 4000, ""), Interval(4000, 9000, "Nba")])
    found = segments_of([awa, musa], [awa, musa], blanks_are_gaps=True)
    assert [(each.start, each.speaker) for each in found if each.gap] == [(1000, ""), (2000, "Musa")]


def test_someone_who_speaks_french_is_not_taken_for_a_translation(tmp_path):
    french = "est-ce que vous êtes au marché"
    tiers = [
        Tier("Awa", [Interval(1000, 2000, "An bɛ taa sugu la")]),
        Tier("Claire", [Interval(0, 900, french)]),
        Tier("Sens", [Interval(1000, 2000, french)]),
    ]
    assert [tier.name for tier in speech_tiers(tiers, tmp_path)] == ["Awa", "Claire"]


def test_elan_gives_its_speakers_and_empty_segments_and_no_translation(sound, write_elan):
    path = write_elan(
        sound.with_name("notes.eaf"), sound.name, {"Awa": [SAID[0], (5000, 6000, "")], "Musa": SAID[1:]}
    )
    clips = expand_inputs([sound, path])
    assert [(clip.path, clip.offset, clip.text, clip.speaker) for clip in clips] == [
        (sound, 1, "I ni sɔgɔma !", "Awa"),
        (sound, 3, "Hɛrɛ sira ?", "Musa"),
        (sound, 5, None, "Awa"),
    ]
    assert read(path, tiers=["ft@Musa"]) == [(3000, 4000, "Nous allons au marché.")]
    with pytest.raises(UserError, match=r"no tier named tx\. Its tiers are .*'tx@Awa'"):
        expand_inputs([path], ["tx"])
    path.write_text(path.read_text("utf-8").replace("MIME_TYPE", 'TIME_ORIGIN="500" MIME_TYPE'), "utf-8")
    assert expand_inputs([path])[0].offset == 1.5
    sound.unlink()
    with pytest.raises(UserError, match=r"recording is missing.*radio dɔ\.wav"):
        expand_inputs([path])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"default": "i ni ce"}, ("i ni ce", "", "")),
        ({"Speaker 1": "i ni ce", "words": "ce", "phones": "c"}, ("i ni ce", "", "Speaker 1")),
        (
            {"A_phrase-segnum-en": "1", "A_phrase-txt-bm": "i ni ce", "A_phrase-gls-fr": "merci"},
            ("i ni ce", "", "A"),
        ),
        ({"Awa": "i ni ce", "Sens": "je vous remercie pour les fruits"}, ("i ni ce", "", "Awa")),
        ({"N'Ko": NKO, "Bambara": "I ni sɔgɔma"}, ("I ni sɔgɔma", NKO, "")),
        ({"words": "ce", "checked": "x"}, ("ce", "", "")),
        ({"labels": "i ni ce"}, ("i ni ce", "", "")),
        ({"first try": "i ni ce", "second try": "i ni se"}, None),
    ],
)
def test_tiers_over_the_same_speech(texts, expected, tmp_path):
    tiers = [Tier(name, [Interval(0, 900, text)]) for name, text in texts.items()]
    if expected is None:
        with pytest.raises(UserError, match="--tier, from 'first try', 'second try'"):
            speech_tiers(tiers, tmp_path)
    else:
        (segment,) = segments_of(speech_tiers(tiers, tmp_path), tiers, blanks_are_gaps=False)
        assert (segment.text, segment.in_nko, segment.speaker) == expected


def test_the_old_spelling_is_learned_in_the_current_one_and_kept_as_typed(sound):
    (clip, _) = expand_inputs([beside(sound, ".srt", SRT.replace("ɔ", "ò").replace("ɛ", "è"))])
    assert (clip.text, clip.as_typed) == ("i ni sɔgɔma !", "I ni sògòma !")


@pytest.fixture
def machine_row(sound):
    row = example_row()
    return row.replace(
        identity=row.identity.replace(source=str(sound)), deployment=row.deployment.replace(subtitles=True)
    )


@pytest.mark.parametrize("suffix", [".eaf", ".TextGrid", ".vtt", ".srt"])
def test_our_own_output_never_passes_for_a_persons_text(sound, machine_row, suffix):
    (path,) = save([machine_row], sound.with_suffix(suffix))
    assert [clip.listed for clip in expand_inputs([sound.parent])] == [False]
    path.write_text(path.read_text("utf-8").replace(machine_row.final.written, NKO), "utf-8")
    assert [clip.text for clip in expand_inputs([path if suffix == ".srt" else sound])] == [NKO]


def test_writing_into_an_elan_file_keeps_all_that_was_there(sound, machine_row, write_elan):
    path = write_elan(sound.with_suffix(".eaf"), sound.name, {"Awa": SAID})
    (document := Elan.Eaf(path)).add_tier("written")
    document.add_annotation("written", 7000, 8000, "mine")
    document.add_controlled_vocabulary("parts of speech")
    document.to_file(path)
    before = Eaf.read(path).tiers()
    for _ in range(2):
        save([machine_row], path)
    after = Eaf.read(path).tiers()
    assert after[: len(before)] == before and "parts of speech" in Elan.Eaf(path).controlled_vocabularies
    assert [tier.name for tier in after[len(before) :]] == ["written 2", "latin 2", "words 2", "origin 2"]

    path.write_text(path.read_text("utf-8").replace(machine_row.final.written, NKO), "utf-8")
    save([machine_row], path)
    assert Elan.Eaf(path).get_annotation_data_for_tier("written 2")[0][2] == NKO


@pytest.mark.parametrize(("mode", "codec"), [("normal", "utf-16"), ("short", "utf-8")])
def test_writing_into_a_textgrid_keeps_all_that_was_there(sound, machine_row, mode, codec):
    grid = Praat.TextGrid(xmax=9.5)
    grid.add_tier("Awa").add_interval(5.000123, 7.25, 'A ko "hɛrɛ"')
    grid.add_tier("tones", "TextTier").add_point(5.5, "H")
    grid.to_file(path := sound.with_suffix(".TextGrid"), codec, mode)

    def tiers():
        return {
            tier.name: [label.seconds for label in tier.labels]
            for tier in read_labels(read_source(path), path)
        }

    before = tiers()
    for _ in range(2):
        save([machine_row], path)
    assert list(tiers()) == ["Awa", "tones", "written", "latin", "words", "origin"]
    assert tiers().items() >= before.items() and Praat.TextGrid(path).get_tier("tones").intervals == [
        (5.5, "H")
    ]
    found = [(each.text, each.gap) for each in read_annotations(path).segments]
    assert found == [("", False), ('A ko "hɛrɛ"', False), ("", True)]
