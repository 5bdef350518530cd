"""`nko ocr-images`, judged by the pixels that it draws."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features
from scipy import ndimage

from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.ocr.images import write_images
from nko_workbench.ocr.lines import Typeface

LINE = "ߊ߲ ߓߍ߫ ߕߊ߯ ߛߎ߯ ߟߊ߫"


def blots(ink):
    """The rows and columns of each connected patch of ink, from left to right."""
    patches = ndimage.find_objects(ndimage.label(np.asarray(ink) > 127, np.ones((3, 3)))[0])
    return sorted(patches, key=lambda patch: patch[1].start)


def drawn(text):
    return blots(Typeface().ink(text, 64))


def labels(folder):
    return [json.loads(line) for line in (folder / "metadata.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture
def text(tmp_path):
    def write(*lines):
        (path := tmp_path / "text.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
        return path

    return write


def test_the_letters_of_a_word_are_joined():
    word = "ߓߊߡߊߞߐ"
    unshaped = Image.new("L", (400, 120))
    font = ImageFont.truetype(
        packaged("assets/fonts/NotoSansNKo.woff2"), 64, layout_engine=ImageFont.Layout.BASIC
    )
    ImageDraw.Draw(unshaped).text((10, 10), word, 255, font)
    assert (len(drawn(word)), len(drawn("\u200c".join(word))), len(blots(unshaped))) == (1, 6, 6)
    assert len(drawn(f"{word} {word}.")) == 3  # Also where a second font cuts the line into runs.


@pytest.mark.parametrize("between", [" ", " 1 "])
def test_the_first_word_is_on_the_right(between):
    left, *_, right = (columns.stop - columns.start for _, columns in drawn(f"ߓߊߡߊߞߐ{between}ߊ"))
    assert right > 5 * left


def test_marks_sit_on_their_own_letter_and_a_full_stop_ends_on_the_left():
    (above, tone), (_, word), (below, nasal) = sorted(drawn("ߡߊ߲ߡߊߡߊߡߊ߫"), key=lambda blot: blot[0].start)
    assert tone.stop < word.start + 50 and nasal.start > word.stop - 90 and above.stop < below.start
    (stop, _), (letter, _) = drawn("ߊ.")
    assert stop.stop - stop.start < (letter.stop - letter.start) / 3


def test_without_shaping_nothing_is_drawn(monkeypatch, text, tmp_path):
    monkeypatch.setattr(features, "check", lambda feature: False)
    with pytest.raises(UserError, match="FriBiDi"):
        write_images(text(LINE), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_command_writes_a_folder_that_hugging_face_loads(nko, text, tmp_path):
    from datasets import load_dataset

    path, folder = text(f"\u200f{LINE}", "", "i ni ce", "ߊ 😀", "ߓߊߡߊߞߐ"), tmp_path / "out"
    done = nko("ocr-images", path, "-o", folder)
    assert "line 4 has '😀'" in done.stderr and "converted from Latin" in done.stderr
    loaded = load_dataset("imagefolder", data_dir=folder, cache_dir=tmp_path / "cache", split="train")
    assert [(each["line"], each["text"]) for each in loaded] == [(1, LINE), (3, "ߌ ߣߌ߫ ߗߋ߫"), (5, "ߓߊߡߊߞߐ")]
    assert len(blots(255 - np.asarray(loaded[2]["image"]))) == 1
    assert nko("ocr-images", path, "-o", folder, check=False).returncode and len(labels(folder)) == 3


def test_captions_are_wrapped_boxed_repeatable_and_never_over_a_captioned_frame(text, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    for name in ("blue", "red"):
        Image.new("RGB", (320, 240), name).save(frames / f"{name}.png")
    (frames / "metadata.jsonl").write_text('{"file_name": "red.png", "captions": true}\n')
    path = text(long := " ".join([LINE] * 8))
    for name, seed in (("one", 0), ("again", 0), ("other", 1)):
        write_images(path, tmp_path / name, [frames], copies=3, whole_frames=True, seed=seed)
    found = labels(tmp_path / "one")
    assert len(found) > 3 and " ".join(each["text"] for each in found) == " ".join([long] * 3)
    for each in found:
        red = np.array(Image.open(tmp_path / "one" / each["file_name"]))[..., 0]
        left, top, right, bottom = each["box"]
        assert red[top:bottom, left:right].max() > 150
        red[top:bottom, left:right] = 0
        assert red.max() < 100
    one, again, other = (
        (tmp_path / name / "000/000000.jpg").read_bytes() for name in ("one", "again", "other")
    )
    assert one == again != other


def test_bad_inputs_are_named(text, tmp_path):
    path, broken = text(LINE), tmp_path / "broken.png"
    broken.write_bytes(b"no picture")
    for options, cause in (
        ({"frames": [packaged("assets/example.opus")]}, "no picture or video frame"),
        ({"frames": [broken]}, "as a picture"),
        ({"fonts": [broken]}, "as a font"),
        ({"whole_frames": True}, "needs frames"),
    ):
        with pytest.raises(UserError, match=cause):
            write_images(path, tmp_path / "out", **options)
    with pytest.raises(UserError, match="no line to draw"):
        write_images(text("", " "), tmp_path / "out")
    assert not (tmp_path / "out").exists()
