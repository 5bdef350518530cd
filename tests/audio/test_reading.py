import gc
import http.server
import signal
import threading
import time

import av
import numpy as np
import pytest

from nko_workbench.audio.augmentation import retimed
from nko_workbench.audio.reading import (
    SAMPLE_RATE,
    as_frame,
    encode_audio,
    excerpts,
    read_audio,
    read_blocks,
    recording_seconds,
)
from nko_workbench.errors import UserError


def chirp(seconds, rate=SAMPLE_RATE):
    at = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (300 + 600 * at / seconds) * at)).astype(np.float32)


def record(path, channels, rate, codec, layout="mono", start_times=None, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        for second in range(0, channels.shape[1], rate):
            frame = av.AudioFrame.from_ndarray(channels[:, second : second + rate].copy(), "fltp", layout)
            frame.sample_rate = rate
            frame.pts = second if start_times is None else start_times[second // rate] * rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def likeness(one, other):
    """Of spectra, since a codec may delay the sound."""
    spectra = [np.convolve(np.abs(np.fft.rfft(x, 2**16)), np.ones(99), "same") for x in (one, other)]
    return np.corrcoef(*spectra)[0, 1]


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("eight.wav", "pcm_u8", 8000, "mono"),
        ("deep.wav", "pcm_s24le", 48000, "stereo"),
        ("float.wav", "pcm_f32le", 44100, "5.1"),
        ("eight channels.wav", "pcm_s16le", 48000, "7.1"),
        ("ߞߎߡߊ voice note.opus", "libopus", 48000, "mono"),
        ("phone.m4a", "aac", 44100, "stereo"),
        ("http:radio.mp3", "libmp3lame", 44100, "stereo"),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, name, codec, rate, layout):
    channels = np.tile(chirp(3, rate), (av.AudioLayout(layout).nb_channels, 1))
    samples = read_audio(record(tmp_path / name, channels, rate, codec, layout))
    assert len(samples) == pytest.approx(3 * SAMPLE_RATE, abs=800)
    assert likeness(samples, chirp(3)) > 0.95


@pytest.mark.parametrize("other", [-1, 0], ids=["reversed", "dead"])
def test_a_bad_channel_does_not_cancel_the_voice(tmp_path, other):
    path = record(
        tmp_path / "a.wav", np.stack([chirp(2), other * chirp(2)]), SAMPLE_RATE, "pcm_f32le", "stereo"
    )
    assert np.abs(read_audio(path)) == pytest.approx(np.abs(chirp(2)), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.webm", "libopus")]
)
def test_an_excerpt_is_the_same_stretch_of_the_whole(tmp_path, name, codec):
    path = record(tmp_path / name, chirp(12, 48000)[None], 48000, codec, live="1")
    whole, excerpt = read_audio(path), read_audio(path, 7.5, 2)
    assert len(excerpt) == 2 * SAMPLE_RATE
    match = np.correlate(whole[119_000:153_000], excerpt)
    assert abs(match.argmax() - 1000) <= 160
    assert match.max() > 0.9 * (excerpt @ excerpt)


def test_a_gap_in_the_recording_keeps_later_times_right(tmp_path):
    path = record(tmp_path / "a.mka", chirp(2)[None], SAMPLE_RATE, "pcm_s16le", start_times=[0, 4])
    samples = read_audio(path)
    assert len(samples) == 5 * SAMPLE_RATE
    assert not samples[SAMPLE_RATE : 4 * SAMPLE_RATE].any()


def remuxed(source, path, keep=lambda number: True, clock=lambda number, ticks: ticks):
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for number, packet in enumerate(old.demux(), 1):
            if packet.size and keep(number):
                packet.stream = stream
                packet.pts = packet.dts = clock(number, packet.pts)
                new.mux(packet)
    return path


def beep_at_fifty_seconds(path, codec):
    return record(path, np.pad(chirp(1, 48000), (50 * 48000, 48000))[None], 48000, codec)


def onset(samples):
    return np.argmax(np.abs(samples) > 0.1) / SAMPLE_RATE


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.mka", "libmp3lame"), ("a.ts", "mp2")]
)
def test_lost_packets_do_not_move_what_follows(tmp_path, name, codec):
    whole = beep_at_fifty_seconds(tmp_path / name, codec)
    lossy = remuxed(whole, tmp_path / f"lossy-{name}", keep=lambda number: number % 50)
    expected = pytest.approx(onset(read_audio(whole)), abs=0.045)
    assert onset(read_audio(lossy)) == expected
    assert 45 + onset(read_audio(lossy, 45)) == expected
    assert recording_seconds(lossy) == pytest.approx(52, abs=0.1)


@pytest.mark.parametrize("speed", [0.99, 1.01])
def test_times_follow_a_clock_that_drifts_from_the_sound(tmp_path, speed):
    whole = beep_at_fifty_seconds(tmp_path / "a.mka", "libmp3lame")
    drifting = remuxed(whole, tmp_path / "b.mka", clock=lambda _, ticks: round(ticks * speed))
    assert onset(read_audio(drifting)) == pytest.approx(50 * speed, abs=0.15)


def test_joined_broadcasts_follow_each_other_though_their_clocks_start_again(tmp_path):
    path = beep_at_fifty_seconds(tmp_path / "a.ts", "mp2")
    lossy = remuxed(path, tmp_path / "b.ts", keep=lambda number: number % 50)
    path.write_bytes(path.read_bytes() + lossy.read_bytes())
    assert onset(read_audio(path)[52 * SAMPLE_RATE :]) == pytest.approx(50, abs=0.1)


def test_ctrl_c_is_never_lost(tmp_path):
    path = record(tmp_path / "a.wav", chirp(20, 44100)[None], 44100, "pcm_s16le")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in np.linspace(0.001, 0.02, 40):
            with pytest.raises(KeyboardInterrupt):
                (timer := threading.Timer(delay, signal.raise_signal, [signal.SIGINT])).start()
                while timer.is_alive():
                    read_audio(path)
                time.sleep(0.5)
    finally:
        signal.signal(signal.SIGINT, before)


def test_no_filter_graph_waits_for_the_garbage_collector(tmp_path):
    """The command collects seldom, and each graph holds megabytes and can hold threads."""

    def graphs():
        return sum(type(each) is av.filter.Graph for each in gc.get_objects())

    gc.disable()
    try:
        before = graphs()
        (path := tmp_path / "a.opus").write_bytes(encode_audio(retimed(chirp(4), 1.1, 0.9), "opus"))
        assert len(read_audio(path, 0, 1)) == SAMPLE_RATE < len(read_audio(path))
        assert graphs() == before
    finally:
        gc.enable()


def test_long_files_come_in_blocks(tmp_path):
    (path := tmp_path / "long.wav").write_bytes(encode_audio(chirp(100)))
    sizes = [len(block) for block in read_blocks(path)]
    assert sum(sizes) == 100 * SAMPLE_RATE
    assert max(sizes) <= 32 * SAMPLE_RATE


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.flac", "flac"),
        ("a.wav", "pcm_s16le"),
        ("a.mp3", "libmp3lame"),
        ("a.opus", "libopus"),
        ("a.webm", "libopus"),
        ("a.aac", "aac"),
    ],
)
def test_a_truncated_download_keeps_its_start_and_says_so(tmp_path, caplog, name, codec):
    path = record(tmp_path / name, chirp(10)[None], SAMPLE_RATE, codec)
    read_audio(path)
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 3 < len(read_audio(path)) / SAMPLE_RATE < 7
    assert "cut short" in caplog.text


@pytest.mark.parametrize("share", [0.5, 0.97])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "libmp3lame", {"write_xing": "0"}),
        ("a.mp3", "libmp3lame", {}),
        ("a.mp2", "mp2", {}),
        ("a.webm", "libopus", {"live": "1"}),
        ("a.ts", "mp2", {}),
        ("a.m2ts", "mp2", {}),
        ("a.avi", "libmp3lame", {}),
    ],
)
def test_a_cut_is_noticed_where_the_length_is_not_stated(tmp_path, caplog, name, codec, options, share):
    path = record(tmp_path / name, chirp(10, 48000)[None], 48000, codec, **options)
    assert recording_seconds(path) == pytest.approx(len(read_audio(path)) / SAMPLE_RATE, abs=0.05)
    assert not caplog.text
    # Whole packets of a transport stream, as a receiver writes them.
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share) // 188 * 188])
    read_audio(path)
    assert "cut short" in caplog.text


def test_a_wav_from_a_pipe_is_whole_though_its_header_has_no_length(tmp_path, caplog):
    content = bytearray(encode_audio(chirp(5)))
    for place in (4, content.index(b"data") + 4):
        content[place : place + 4] = b"\xff" * 4
    (path := tmp_path / "a.wav").write_bytes(content)
    assert len(read_audio(path)) == 5 * SAMPLE_RATE
    assert not caplog.text


def test_one_channel_is_read_alone(tmp_path):
    path = record(
        tmp_path / "a.wav", np.stack([chirp(4), chirp(4)[::-1]]), SAMPLE_RATE, "pcm_f32le", "stereo"
    )
    assert read_audio(path, channel=1) == pytest.approx(chirp(4))
    assert next(excerpts(path, [(3, 4)], channel=2)) == pytest.approx(chirp(4)[::-1][3 * SAMPLE_RATE :])
    with pytest.raises(UserError, match="no channel 3"):
        read_audio(path, channel=3)


def test_half_an_m4a_has_no_index_and_says_so(tmp_path):
    path = record(tmp_path / "a.m4a", chirp(4)[None], SAMPLE_RATE, "aac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match="needs the whole file"):
        read_audio(path)


def test_a_wav_whose_header_was_never_finished_is_read_to_its_end(tmp_path):
    first_second, whole = encode_audio(chirp(5)[:SAMPLE_RATE]), encode_audio(chirp(5))
    (path := tmp_path / "a.wav").write_bytes(first_second + whole[len(first_second) :])
    assert read_audio(path) == pytest.approx(chirp(5), abs=1e-4)


def test_a_constant_offset_is_taken_out_before_channels_are_compared(tmp_path):
    quiet = chirp(2.1) / 10
    path = record(tmp_path / "a.wav", np.stack([quiet, -quiet]) + 0.2, SAMPLE_RATE, "pcm_f32le", "stereo")
    assert np.abs(read_audio(path)) == pytest.approx(np.abs(quiet), abs=1e-3)


def test_a_video_gives_its_main_sound_track_at_its_own_time(tmp_path, caplog):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        video = container.add_stream("mpeg4", rate=1, width=16, height=16)
        mute, main = (container.add_stream("flac", SAMPLE_RATE, layout="mono") for _ in range(2))
        main.disposition = av.stream.Disposition.default
        for second in range(6):
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            picture.pts = second
            container.mux(video.encode(picture))
        for track, samples in ((mute, 0 * chirp(2)), (main, chirp(2))):
            (frame := as_frame(samples)).pts = SAMPLE_RATE
            container.mux([*track.encode(frame), *track.encode(None)])
        container.mux(video.encode(None))
    assert read_audio(path) == pytest.approx(np.pad(chirp(2), (SAMPLE_RATE, 0)), abs=1e-3)
    assert caplog.messages == [f"{path} has 2 sound tracks. Only its main one is used."]
    assert not read_audio(path, track=1).any()
    assert read_audio(path, track=2).any()
    assert len(caplog.messages) == 1
    assert recording_seconds(path) == pytest.approx(3)
    with pytest.raises(UserError, match="no sound track 3"):
        read_audio(path, track=3)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"<html>Not found</html>", "not a recording")]
)
def test_what_is_not_a_recording_is_refused(tmp_path, content, cause):
    (path := tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_audio(path)


def test_a_playlist_opens_nothing_else(tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (tmp_path / "private.wav").write_bytes(encode_audio(chirp(1)))
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.ts"
        lists = {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            "a.mp3": "ffconcat version 1.0\nfile private.wav\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(UserError):
                read_audio(tmp_path / name)
        server.shutdown()
    assert requests == []
