import os
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from vbe.corpus import check
from vbe.corpus.audio import load_audio
from vbe.limits import PUBLIC

FORMATS = {
    "wav": {},
    "flac": {},
    "ogg": {},
    "opus": {"format": "OGG", "subtype": "OPUS"},
    "mp3": {},
    "aiff": {},
    "sph": {"format": "NIST"},
    "big.wav": {"format": "RF64"},
}


@pytest.fixture
def fault(tmp_path, write, read):
    """Why the one odd file in a folder is left out, or None."""
    write(tmp_path, "ann_1.wav ann_2.wav")

    def fault():
        return next((entry.reason for entry in read(tmp_path, speakers="(ann)").left_out), None)

    return fault


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (22_050, 2), (44_100, 6), (96_000, 32)])
def test_any_rate_and_channel_count(tmp_path, read, tone, rate, channels):
    soundfile.write(tmp_path / "ann_1.wav", np.tile(tone(1, rate=rate)[:, None], channels), rate, "PCM_24")
    (utterance,) = read(tmp_path).utterances
    assert utterance.seconds == 0.4
    assert load_audio(utterance)[800:-800] == pytest.approx(tone(1)[800:-800], abs=1e-3)


@pytest.mark.parametrize("suffix", FORMATS)
def test_whole_files_pass_and_truncated_ones_do_not(tmp_path, fault, tone, capfd, suffix):
    path = tmp_path / f"ann_3.{suffix}"
    soundfile.write(path, tone(3, seconds=3), 16_000, **FORMATS[suffix])
    assert fault() is None
    whole = path.read_bytes()
    for share in (0.02, 0.5, 0.8, 0.99):
        path.write_bytes(whole[: int(len(whole) * share)])
        assert any(cause in str(fault()) for cause in ("cut short", "damaged")), share
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100])
def test_mp3_files_that_do_not_state_their_length(tmp_path, fault, read, tone, rate):
    def without_first_frame(wave, mode):
        soundfile.write(path, wave, rate, bitrate_mode=mode, compression_level=0.5)
        assert fault() is None
        whole = path.read_bytes()
        return whole[whole.index(whole[:2], whole.index(b"LAME") + 36) :]

    path = tmp_path / "ann_3.mp3"
    path.write_bytes(steady := without_first_frame(tone(3, 3, rate), "CONSTANT"))
    assert fault() is None
    path.write_bytes(steady + bytes(999) + b"LYRICSBEGIN")
    assert fault() is None
    path.write_bytes(steady[:-1001])
    assert "cut short" in fault()
    # A costly first frame suggests a much shorter file.
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, rate // 4)
    path.write_bytes(without_first_frame(np.concatenate([noise, tone(3, 3, rate)]), "VARIABLE"))
    assert fault() is None
    assert read(tmp_path).utterances[2].seconds >= 3.25


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000])
def test_a_streamed_wav_header_is_fine(tmp_path, read, write, size):
    path = write(tmp_path, "ann_3.wav") / "ann_3.wav"
    plain = read(tmp_path).utterances
    whole, stated = path.read_bytes(), size.to_bytes(4, "little")
    path.write_bytes(whole[:4] + stated + whole[8:40] + stated + whole[44:])
    assert read(tmp_path).utterances == plain


@pytest.mark.parametrize("gains", [(1, -1), (1, -1, -1, 1), (0.5, -1.5)])
def test_an_inverted_channel_does_not_cancel_the_voice(tmp_path, read, tone, gains):
    noise = np.random.default_rng(0).normal(0, 1e-3, (6400, len(gains)))
    soundfile.write(tmp_path / "ann_1.wav", tone(1)[:, None] * gains + noise, 16_000)
    assert load_audio(read(tmp_path).utterances[0]) == pytest.approx(tone(1), abs=4e-3)


def encode(path, wave, codec, **options):
    with av.open(path, "w", options=options) as file:
        stream = file.add_stream(codec, rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(wave[None], format="flt", layout="mono")
        frame.rate, frame.pts = 16_000, 0
        file.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("m4a", "aac", {"movflags": "faststart"}),
        ("webm", "libopus", {}),
        ("mp3", "libmp3lame", {}),
    ],
)
def test_compressed_audio_whole_in_segments_and_cut(tmp_path, fault, read, tone, name, codec, options):
    wave = tone(3, seconds=5) * np.linspace(0.1, 1, 80_000, dtype=np.float32)
    encode(path := tmp_path / f"ann_3.{name}", wave, codec, **options)
    utterance = read(tmp_path).utterances[2]
    assert np.corrcoef(load_audio(utterance)[:79_000], wave[:79_000])[0, 1] > 0.99
    part = load_audio(replace(utterance, span=(3.5, 4.0)))
    assert len(part) == 8000
    # WebM keeps its times in milliseconds.
    assert max(np.corrcoef(part, wave[at : at + 8000])[0, 1] for at in range(55_984, 56_017)) > 0.99
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert any(cause in fault() for cause in ("cut short", "damaged"))


def test_a_browsers_recording_states_no_length_and_still_counts(tmp_path, read, refusal, tone, cold_home):
    encode(tmp_path / "ann_1.webm", tone(1, seconds=2), "libopus", live="1")
    assert "limit" in refusal(read, tmp_path / "ann_1.webm", limits=replace(PUBLIC, seconds=1))
    assert read(tmp_path / "ann_1.webm").seconds == pytest.approx(2, abs=0.02)


def test_a_playlist_is_not_followed(tmp_path, fault):
    (tmp_path / "ann_3.m4a").write_text("ffconcat version 1.0\nfile ann_1.wav\n")
    assert "not audio" in fault()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda wave: wave[:0], "empty"),
        (lambda wave: wave * 0, "silent"),
        (lambda wave: wave * 0 + 0.5, "silent"),
        (lambda wave: wave * 1e-4, "silent"),
        (lambda wave: np.where(np.arange(len(wave)) == 9, 1.0, 0), "silent"),
        (lambda wave: np.append(wave, np.nan), "NaN"),
        (lambda wave: np.append(wave, np.inf), "infinite"),
        (lambda wave: wave * 32_768, "far outside"),
        (lambda wave: wave[:1000], "shorter than"),
        (lambda wave: np.tile(wave[:, None], 65), "channels"),
    ],
)
def test_unusable_samples(tmp_path, fault, tone, change, reason):
    soundfile.write(tmp_path / "ann_3.wav", change(tone(3)), 16_000, "FLOAT")
    assert reason in fault()


def test_quiet_speech_is_not_silence(tmp_path, fault, data):
    wave, rate = soundfile.read(data / "eval/1089/134686/1089-134686-0001.flac")
    soundfile.write(tmp_path / "ann_3.wav", wave / 100, rate)
    assert fault() is None


@pytest.mark.parametrize("suffix", ["wav", "mp3", "flac"])
def test_files_that_are_not_audio(tmp_path, fault, capfd, suffix):
    (tmp_path / f"ann_3.{suffix}").write_text("<html>Not found</html>" * 99)
    assert "not audio" in fault()
    (tmp_path / f"ann_3.{suffix}").write_text("")
    assert fault() == "empty"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("suffix", "kind"), [("wav", "FLAC"), ("mp3", "WAV"), ("flac", "MP3")])
def test_a_wrong_extension_is_harmless(tmp_path, fault, tone, suffix, kind):
    soundfile.write(tmp_path / f"ann_3.{suffix}", tone(3), 16_000, format=kind)
    assert fault() is None


def test_an_hour_long_file_is_named(tmp_path, fault):
    soundfile.write(tmp_path / "ann_3.wav", np.zeros(3600 * 4000, np.int16), 4000, "PCM_U8")
    assert "longer than 300 s" in fault()


def test_a_broken_link_is_named(tmp_path, fault):
    (tmp_path / "ann_3.wav").symlink_to("gone")
    assert "cannot be read" in fault()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_a_name_that_is_not_utf8(tmp_path, write, read):
    write(tmp_path, "ann/1.wav bo/2.wav")
    (tmp_path / "ann/1.wav").rename(tmp_path / os.fsdecode(b"ann/caf\xe9.wav"))
    assert [(u.id, len(load_audio(u))) for u in read(tmp_path).utterances] == [("2", 6400), ("caf?", 6400)]


def test_the_same_samples_count_once_in_any_container(tmp_path, write, read):
    write(tmp_path, "ann_1.wav ann_2.wav bo_2.wav")
    samples, rate = soundfile.read(tmp_path / "ann_1.wav", dtype="int16")
    for name in ("bo_1.flac", "ann_1.flac"):
        soundfile.write(tmp_path / name, samples, rate)
    corpus = read(tmp_path)
    assert [u.id for u in corpus.utterances] == ["ann_1", "ann_2", "bo_2"]
    assert {entry.reason for entry in corpus.left_out} == {"the same audio as ann_1.flac"}


def test_one_id_with_two_recordings_is_left_out(tmp_path, write, read):
    corpus = read(write(tmp_path, "ann_1.wav ann_1.flac ann_2.wav bo_1.wav"))
    assert [u.id for u in corpus.utterances] == ["ann_2", "bo_1"]
    assert [entry.name for entry in corpus.left_out] == ["ann_1.flac", "ann_1.wav"]


def test_mostly_unusable_is_an_error(tmp_path, write, read, refusal):
    write(tmp_path, "ann_1.wav", {"ann_2.wav": "", "ann_3.wav": ""})
    assert "2 of its 3 files cannot be used (ann_3.wav: empty)" in refusal(read, tmp_path)


def test_the_cache_follows_content_not_name_or_time(tmp_path, write, read, tone, monkeypatch):
    path = write(tmp_path, "ann_1.wav") / "ann_1.wav"
    before, written = read(tmp_path).utterances[0].digest, path.stat()
    soundfile.write(path, tone("other"), 16_000)
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
    after = read(tmp_path).utterances[0].digest
    assert after != before
    path.rename(tmp_path / "bo_9.wav")
    monkeypatch.delattr(check, "open_sound")
    assert read(tmp_path).utterances[0].digest == after


def test_too_much_audio_is_refused_before_decoding(tmp_path, write, read, refusal, cold_home, monkeypatch):
    folder = write(tmp_path / "speech", "ann_1.wav ann_2.wav ann_3.wav")
    monkeypatch.delattr(check, "read_mono")
    assert "limit" in refusal(read, folder, limits=replace(PUBLIC, seconds=1))


@given(
    suffix=st.sampled_from(["wav", "flac", "ogg", "aiff"]),
    place=st.integers(0, 120),
    junk=st.binary(max_size=6),
)
def test_a_damaged_header_is_left_out_or_loads(tmp_path_factory, write, read, suffix, place, junk):
    folder = write(tmp_path_factory.mktemp("damage"), f"ann_1.wav ann_2.{suffix}")
    whole = (folder / f"ann_2.{suffix}").read_bytes()
    (folder / f"ann_2.{suffix}").write_bytes(whole[:place] + junk + whole[place + len(junk) :])
    corpus = read(folder)
    assert len(corpus.utterances) + len(corpus.left_out) == 2
    assert all(len(load_audio(u)) == round(u.seconds * 16_000) for u in corpus.utterances)


def test_readers_import_no_heavy_library(tmp_path, write):
    table = "utterance;speaker;reference;score;e0;e1\nu;a;a;0,5;1;2\n;;;;;\n"
    write(tmp_path, "ann_1.wav", {"t.csv": table})
    code = (
        "import sys; from vbe.corpus import reading, voiceprivacy;"
        "from vbe.corpus.supplied import embeddings, scores;"
        "scores.read_scores('t.csv'); embeddings.read_embeddings('t.csv');"
        "sys.exit(' '.join({'torch', 'pandas', 'scipy', 'pyarrow'} & set(sys.modules)) or None)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
