import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from vbe.baselines.writing import write_baseline, write_corpus
from vbe.corpus.audio import load_audio
from vbe.corpus.reading import find_speech, open_speech
from vbe.errors import InputError
from vbe.progress import Progress
from vbe.sample import SPEECH

CLIPS = sorted(SPEECH.rglob("*.opus"))
SEGMENTS = {
    "wav.scp": "monday long/1.wav\ntuesday long/2.wav\n",
    "segments": "a1 monday 0 0.4\na2 monday 0.4 0.8\nb1 tuesday 0 0.4\nb2 tuesday 0.4 -1\n",
    "utt2spk": "a1 ann\na2 ann\nb1 bob\nb2 bob\n",
    "text": "a1 one\na2 two\nb1 three\nb2 four\n",
    "spk2gender": "ann f\nbob m\n",
}
# Each layout's audio, its other files, and the lists that the output should have.
LAYOUTS = {
    "LibriSpeech": (
        ["19/198/19-198-0001.flac", "19/227/19-227-0001.flac", "26/495/26-495-0001.mp3"],
        {"19/198/19-198.trans.txt": "19-198-0001 ONE TWO\n", "spk2gender": "19 f\n26 m\n"},
        {"19/198/19-198.trans.txt", "spk2gender"},
    ),
    "VCTK": (
        ["wav48/p225/p225_001.wav", "wav48/p226/p226_001.wav"],
        {"txt/p225/p225_001.txt": "One.\n", "speaker-info.txt": "225 23 F\n226 22 M\n"},
        {"text", "spk2gender"},
    ),
    "repeated names": (
        ["ann/1/001.wav", "ann/2/001.ogg", "bob/1/001.wav"],
        {"bob/1/001.txt": "Né"},
        {"text"},
    ),
    "spaces": (["Ann Lee/take 1.wav", "Bob Li/take 1.wav"], {"Ann Lee/take 1.txt": "One"}, {"manifest.csv"}),
    "utt2spk": (["x.wav", "y.wav"], {"utt2spk": "x ann\ny bob\n"}, {"utt2spk"}),
    "Kaldi": (
        ["../audio/1.flac", "../audio/2.wav"],
        {"wav.scp": "a flac -c -d -s ../audio/1.flac |\nb ../audio/2.wav\n", "utt2spk": "a ann\nb bob\n"},
        {"wav.scp", "utt2spk", "spk2utt"},
    ),
    "segments": (["long/1.wav", "long/2.wav"], SEGMENTS, {"manifest.csv"}),
    "manifest": (
        ["x.wav", "y.mp3"],
        {"all.csv": 'utterance,path,speaker,gender,text\n007,x.wav,01,f,"a, ""b"""\nNA,y.mp3,02,m,\n'},
        {"manifest.csv"},
    ),
    "ids that look like paths": (
        ["../audio/1.wav", "../audio/2.wav"],
        {"wav.scp": "../../up ../audio/1.wav\n/top ../audio/2.wav\n", "utt2spk": "../../up ann\n/top bob\n"},
        {"wav.scp", "utt2spk", "spk2utt"},
    ),
}


def build(root, audio, lists=None):
    root.mkdir(exist_ok=True)
    for name, clip in zip(audio, CLIPS, strict=False):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / name, soundfile.read(clip)[0][4000:22000], 22050)
    for name, content in (lists or {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, encoding="utf-8")
    return root


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


def facts(path):
    with open_speech({"speech": path}) as corpora:
        corpus = corpora["speech"]
    return corpus.genders, [(u.id, u.speaker, u.recording, u.text, u.seconds) for u in corpus.utterances]


@pytest.fixture
def source(tmp_path):
    return build(tmp_path / "in", ["ann/a1.wav", "ann/a2.wav", "bob/b1.wav", "bob/b2.ogg"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_output_reads_back_and_pairs_with_the_input(layout, tmp_path, out):
    audio, lists, expected_lists = LAYOUTS[layout]
    source = build(tmp_path / "in", audio, lists)
    before = contents(tmp_path)
    written = write_baseline("quantise", source, out)
    assert {name: data for name, data in contents(tmp_path).items() if not name.startswith("out/")} == before
    assert {name for name in contents(out) if not name.endswith((".wav", ".flac"))} == expected_lists
    assert facts(out) == facts(source)
    with open_speech({"in": source, "out": out}) as corpora:
        assert [u.path for u in corpora["out"].utterances] == [u.path for u in written.utterances]
        for old, new in zip(corpora["in"].utterances, corpora["out"].utterances, strict=True):
            np.testing.assert_allclose(load_audio(new), load_audio(old), atol=0.005)


def test_an_archive_keeps_its_folders_and_lossy_input_is_written_lossless(tmp_path, out):
    source = build(tmp_path / "in", *LAYOUTS["LibriSpeech"][:2])
    archive = tmp_path / shutil.make_archive(tmp_path / "speech", "zip", tmp_path, "in")
    write_baseline("lowpass", archive, out)
    assert facts(out) == facts(source)
    info = soundfile.info(out / "26/495/26-495-0001.flac")
    assert (info.format, info.samplerate, info.channels) == ("FLAC", 16000, 1)


def test_speakers_need_not_be_known_and_stated_ones_are_kept(tmp_path, out):
    source = build(tmp_path / "in", ["helloann.wav", "hellobob.wav"])
    write_baseline("quantise", source, out)
    assert set(contents(out)) == {"helloann.wav", "hellobob.wav"}
    write_baseline("quantise", source, tmp_path / "named", speakers=r"hello(\w+)")
    with find_speech(tmp_path / "named") as corpus:
        assert corpus.speakers == ["ann", "bob"]


@pytest.mark.parametrize("name", ["mcadams", "protect"])
def test_an_utterance_depends_only_on_the_seed_and_its_id(name, source, tmp_path, monkeypatch):
    monkeypatch.setenv("CPU_CORES", "2")
    write_baseline(name, source, tmp_path / "all")
    monkeypatch.setenv("CPU_CORES", "1")
    shutil.rmtree(source / "ann")
    with open_speech({"in": source}, speakers="^(bob)") as corpora:
        write_corpus(name, corpora["in"], tmp_path / "some")
        write_corpus(name, corpora["in"], tmp_path / "other", seed=-1)
    whole, some, other = (contents(tmp_path / folder)["bob/b1.wav"] for folder in ("all", "some", "other"))
    assert whole == some != other


def test_bad_audio_is_named_and_skipped(source, out):
    (source / "ann/a1.wav").write_text("not audio")
    soundfile.write(source / "bob/b1.wav", np.zeros(16000), 16000)
    written = write_baseline("mcadams", source, out)
    assert {left.name for left in written.left_out} == {"ann/a1.wav", "bob/b1.wav"}
    assert set(contents(out)) == {"ann/a2.wav", "bob/b2.flac"}


def test_only_bad_audio_is_refused(tmp_path, out):
    source = build(tmp_path / "in", [], {"a.wav": "not audio"})
    with pytest.raises(InputError, match=r"no usable audio \(a.wav"):
        write_baseline("mcadams", source, out)
    assert not out.exists()


def test_audio_past_full_scale_is_scaled_down_and_not_clipped(tmp_path, out):
    wave = soundfile.read(CLIPS[0])[0]
    wave *= 1.5 / np.abs(wave).max()
    soundfile.write(tmp_path / "loud.wav", wave, 16000, "FLOAT")
    [written] = write_baseline("quantise", tmp_path / "loud.wav", out).utterances
    np.testing.assert_allclose(load_audio(written), wave / 1.5, atol=0.005)


@pytest.mark.parametrize("target", ["in", "in/new", "link/new", "mine", "mine/notes", "mine/notes/new", "."])
def test_nothing_is_written_into_the_input_or_over_other_files(target, source, tmp_path):
    build(tmp_path / "mine", [], {"notes": "keep"})
    (tmp_path / "link").symlink_to(source)
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    with pytest.raises(InputError, match=r"into the input|never overwritten|cannot be written"):
        write_baseline("quantise", source, tmp_path / target)
    with open_speech({"in": source}) as corpora, pytest.raises(InputError):
        write_corpus("quantise", corpora["in"], tmp_path / target)
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


def test_an_interrupted_run_leaves_nothing(source, out):
    class Interrupting(Progress):
        def advance(self, amount):
            raise KeyboardInterrupt

    with open_speech({"in": source}) as corpora, pytest.raises(KeyboardInterrupt):
        write_corpus("mcadams", corpora["in"], out, progress=Interrupting())
    assert not list(out.iterdir())


KILLED = """
import pathlib, signal, sys
from vbe.baselines.writing import write_baseline
from vbe.progress import Progress

class Killing(Progress):
    def start(self, stage, total):
        if stage == "quantise":
            self.advance = lambda amount: signal.raise_signal(signal.SIGKILL)

write_baseline("quantise", *map(pathlib.Path, sys.argv[1:]), progress=Killing())
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_run_leaves_nothing_to_read_and_can_be_run_again(source, out):
    assert subprocess.run([sys.executable, "-c", KILLED, source, out]).returncode == -signal.SIGKILL
    assert contents(out)
    with pytest.raises(InputError, match="has no WAV"):
        facts(out)
    write_baseline("quantise", source, out)
    assert sorted(path.name for path in out.iterdir()) == ["ann", "bob"]
    assert facts(out) == facts(source)
