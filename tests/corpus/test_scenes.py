"""Frames, captions and the cast, on a made-up film in which each character is a colour."""

import json

import av
import numpy as np
import pytest
from corpus_kit import make_row
from PIL import Image, ImageDraw

from nko_workbench.agp.row import Scene
from nko_workbench.audio.reading import as_frame, file_hash
from nko_workbench.corpus.curation import merge_speakers
from nko_workbench.corpus.hooks import hookimpl
from nko_workbench.corpus.ingest.examination import entry_for
from nko_workbench.corpus.scenes import SceneReader
from nko_workbench.corpus.scenes.captions import has_caption
from nko_workbench.corpus.scenes.cast import read_cast
from nko_workbench.corpus.scenes.frames import frame_at
from nko_workbench.corpus.scenes.survey import survey
from nko_workbench.corpus.store import Corpus, Recording
from nko_workbench.errors import UserError
from nko_workbench.ocr.captions import with_caption
from nko_workbench.ocr.images import write_images
from nko_workbench.ocr.lines import Typeface

LINE = "ߊ߲ ߓߍ߫ ߕߊ߯ ߛߎ߯ ߟߊ߫"
COLOURS = {"red": (200, 0, 0), "green": (0, 200, 0), "blue": (0, 0, 200)}
# The voice and the picture of each two seconds. The fourth shot shows the listener, and the last has a caption.
SHOTS = [
    *[("one", "red")] * 3,
    ("one", "green"),
    *[("two", "green")] * 2,
    ("three", "green"),
    ("one", "blue"),
]


class Colours:
    def __init__(self):
        self.pictures = 0

    @hookimpl
    def register_scene_readers(self, register):
        def load(settings):
            cast = read_cast(settings.corpus.cast) if settings.corpus.cast else []
            names = {each.description: each.name for each in cast}

            def read(picture):
                self.pictures += 1
                in_view = names.get(list(COLOURS)[picture[0, 0].argmax()])
                return Scene(kind="any", speaking="any", quality=5, model="any", in_view=in_view)

            return read

        register(SceneReader("colours", load))


@pytest.fixture
def serial(corpus, tmp_path):
    random = np.random.default_rng(0)
    hiss = random.normal(0, 0.1, (len(SHOTS), 32_000)).astype(np.float32)
    with av.open(film := tmp_path / "film.mkv", "w") as container:
        video, sound = (
            container.add_stream("mpeg4", 2),
            container.add_stream("pcm_s16le", 16_000, layout="mono"),
        )
        video.width, video.height = 640, 360
        for _, colour in SHOTS:
            picture = np.full((360, 640, 3), COLOURS[colour], np.uint8)
            if colour == "blue":
                picture = np.asarray(
                    with_caption(Image.fromarray(picture), Typeface().ink(LINE, 24), random)[0]
                )
            for _ in range(4):
                container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(video.encode(None) + sound.encode(as_frame(hiss.ravel())))
    settings = corpus.settings.override({"corpus.scene_reader": "colours", "corpus.scene_seconds": 4})
    serial = Corpus(corpus.path, settings, plugins=[Colours()])
    rows = [
        make_row(row_id=f"r{n}", start=2 * n, end=2 * n + 2, speaker=shot[0]) for n, shot in enumerate(SHOTS)
    ]
    serial.put(
        Recording(file_hash(film), str(film), film, film.stat().st_size, frozenset()),
        map(entry_for, rows, hiss),
    )
    return serial


def characters(corpus):
    return [row.deployment.scene.character for row in corpus.rows()]


def test_a_row_is_a_characters_only_where_picture_and_voice_agree(serial, tmp_path):
    (cast := tmp_path / "cast.csv").write_text("Name;Description\r\nAwa;red\r\nMusa;green\r\n", "utf-8-sig")
    survey(serial, cast=cast)
    assert characters(serial) == ["Awa"] * 3 + [None] * 5  # Two sightings do not make a voice Musa's.
    cast.write_text("name,description,voice\nAwa,red,\nMusa,green,two\n")
    survey(serial)
    assert characters(serial) == ["Awa"] * 3 + [None, "Musa", "Musa", None, None]
    merge_speakers(serial, ["three"], "two")
    survey(serial)
    assert characters(serial)[4:] == ["Musa"] * 3 + [None]
    assert serial.plugins[0].pictures == len(SHOTS)
    cast.write_text("name,description\nFanta,red\n")
    survey(serial)
    assert characters(serial) == ["Fanta"] * 3 + [None] * 5


def test_frames_are_saved_whole_with_their_captions_and_serve_as_backgrounds(serial, tmp_path, caplog):
    caplog.set_level("INFO", "nko_workbench")
    survey(serial, frames=(folder := tmp_path / "frames"))
    saved = [json.loads(line) for line in (folder / "metadata.jsonl").read_text().splitlines()]
    assert [(each["seconds"], each["captions"]) for each in saved] == [
        (2, False),
        (6, False),
        (10, False),
        (14, True),
    ]
    assert "1 of 4 frames seem to carry captions" in caplog.text
    last = Image.open(folder / saved[-1]["file_name"])
    assert last.size == (640, 360) and last.getpixel((0, 0)) == pytest.approx(COLOURS["blue"], abs=10)
    (text := tmp_path / "text.txt").write_text("ߊ߲ ߓߍ߫", "utf-8")
    assert write_images(text, tmp_path / "ocr", [folder, tmp_path / "film.mkv"], copies=2) == 2
    assert "1 frames" in caplog.text


def test_the_command_lists_scenes_that_are_read_already_without_a_model(serial, nko, tmp_path):
    (cast := tmp_path / "cast.tsv").write_text("name\tdescription\nAwa\tred\n")
    survey(serial, cast=cast)
    (settings := tmp_path / "own.ini").write_text("[corpus]\nscene_reader = colours\n")
    done = nko("corpus", "scenes", serial.path, "--settings", settings)
    assert done.stdout.splitlines()[0].split("\t")[2:] == ["r0", "any", "no captions", "one", "Awa"]
    assert "Awa 3. Not attributed: 5" in done.stderr


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Awa\nMusa", "name, description"),
        ("name,description\n", "0 characters"),
        ("name,description\nAwa,", "a name and a description"),
        ("name,description\nAwa,a woman\nFanta,A woman", "as 'Awa'"),
        ("name,description,voice\nAwa,red,voice-1\nFanta,green,voice-1", "as 'Awa'"),
    ],
)
def test_a_cast_that_cannot_be_told_apart_is_refused(tmp_path, table, cause):
    (path := tmp_path / "cast.csv").write_text(table)
    with pytest.raises(UserError, match=cause):
        read_cast(path)


def test_text_of_any_script_is_a_caption_but_stripes_and_grain_are_not():
    banner = Image.new("RGB", (1280, 720), "white")
    ImageDraw.Draw(banner).text((300, 620), "Il est parti au marche", "black", font_size=40)
    grain = np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8)
    stripes = np.zeros_like(grain)
    stripes[:, ::6] = 255
    assert [has_caption(each) for each in (np.asarray(banner), grain, stripes)] == [True, False, False]


def test_an_upright_phone_video_is_the_right_way_up(tmp_path):
    stored = np.zeros((48, 96, 3), np.uint8)
    stored[:, :48] = 255
    with av.open(film := tmp_path / "phone.mp4", "w") as container:
        video = container.add_stream("mpeg4", 1)
        video.width, video.height = 96, 48
        video.set_display_rotation(-90)  # Clockwise, which takes the left side to the top.
        container.mux(video.encode(av.VideoFrame.from_ndarray(stored, "rgb24")) + video.encode(None))
    picture = frame_at(film, 0)
    assert picture.shape == (96, 48, 3) and picture[:40].min() > 200 > picture[56:].max()
