import pytest
import soundfile

from vbe.corpus.audio import load_audio


@pytest.mark.parametrize(
    "entry",
    [
        "audio/a b.flac",
        "{root}/audio/a b.flac",
        "flac -c -d -s 'audio/a b.flac' |",
        '/usr/bin/sox "audio/a b.flac" -r 16000 -t wav - |',
        "ffmpeg -v quiet -i 'audio/a b.flac' -f wav -ar 16000 - |",
    ],
)
def test_kaldi_paths_and_plain_pipes(tmp_path, write, read, entry):
    lists = {
        "wav.scp": f"u1 {entry.format(root=tmp_path)}",
        "spk2utt": "007 u1",
        "text": "u1 a  b",
        "spk2gender": "007 F",
    }
    write(tmp_path, ["audio/a b.flac"])
    corpus = read(write(tmp_path / "data" / "test", lists=lists))
    assert [(u.id, u.speaker, u.path.name, u.text) for u in corpus.utterances] == [
        ("u1", "007", "a b.flac", "a  b")
    ]
    assert corpus.genders == {"007": "f"}


@pytest.mark.parametrize(
    "command",
    [
        "touch ran |",
        "sox a.wav -t wav - speed 0.9 |",
        "cat a.wav;touch ran |",
        "cat $(touch ran) |",
        "cat 'a |",
    ],
)
def test_other_commands_are_refused_and_never_run(tmp_path, write, read, refusal, monkeypatch, command):
    monkeypatch.chdir(write(tmp_path, "a.wav", {"wav.scp": f"a {command}", "utt2spk": "a ann"}))
    assert "never run" in refusal(read, tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "lists",
    [
        {"wav.scp": "1 {o}/1.flac\n2 {o}/2.flac\n3 {o}/3.flac", "utt2spk": "1 a\n2 b\n3 b"},
        {"manifest.csv": "path,speaker\n{o}/1.flac,a\n{o}/2.flac,b\n{o}/3.flac,b"},
    ],
)
def test_a_copied_list_never_leads_back_to_the_original_audio(tmp_path, write, read, lists):
    original = write(tmp_path / "original", "1.flac 2.flac 3.flac")
    lists = {name: text.format(o=original) for name, text in lists.items()}
    corpus = read(write(tmp_path / "out", "wav/1.wav wav/2.wav", lists))
    assert [u.path for u in corpus.utterances] == [tmp_path / "out/wav/1.wav", tmp_path / "out/wav/2.wav"]
    assert [entry.name for entry in corpus.left_out] == ["3"]


@pytest.mark.parametrize("form", ["{}_anon.wav", "anon_{}.wav", "{}-mc_0.8.wav", "{}.anon.wav"])
def test_nor_does_it_when_the_outputs_have_longer_names(tmp_path, write, read, refusal, form):
    original = write(tmp_path / "original", "a1.flac a2.flac b1.flac")
    lists = {
        "wav.scp": "".join(f"{n} {original}/{n}.flac\n" for n in ("a1", "a2", "b1")),
        "utt2spk": "a1 a\na2 a\nb1 b",
    }
    names = [form.format(name) for name in ("a1", "a2", "b1")]
    corpus = read(write(tmp_path / "out", [f"wav/{name}" for name in names], lists))
    assert [(u.id, u.path) for u in corpus.utterances] == [
        (key, tmp_path / "out/wav" / name) for key, name in zip(("a1", "a2", "b1"), names, strict=True)
    ]
    assert "other audio of its own" in refusal(
        read, write(tmp_path / "renumbered", "wav/7.wav wav/8.wav", lists)
    )


def test_a_missing_file_is_not_replaced_by_another_speakers_namesake(tmp_path, write, read):
    manifest = "path,speaker\nann/1.flac,ann\nann/2.flac,ann\nbo/1.flac,bo\nbo/3.flac,bo\n"
    corpus = read(write(tmp_path, "ann/2.wav bo/1.wav cy/3.wav", {"list.csv": manifest}))
    assert [(u.speaker, u.path.parent.name) for u in corpus.utterances] == [("ann", "ann"), ("bo", "bo")]


def test_segments_of_a_long_recording(tmp_path, write, read, tone):
    wave = tone("long", seconds=301, rate=8000)
    soundfile.write(tmp_path / "r.wav", wave, 8000)
    lists = {
        "wav.scp": "r r.wav",
        "segments": "a r 1.0 2.5\nb r 300 -1\nc r 300.5 305",
        "utt2spk": "a ann\nb bo\nc bo",
    }
    corpus = read(write(tmp_path, lists=lists))
    assert [(u.id, u.seconds, u.recording) for u in corpus.utterances] == [("a", 1.5, "r"), ("b", 1.0, "r")]
    assert load_audio(corpus.utterances[0])[800:-800] == pytest.approx(
        tone("long", 3)[16_800:39_200], abs=1e-3
    )
    assert [(e.name, e.reason) for e in corpus.left_out] == [("c in r.wav", "ends after its recording does")]


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ({"wav.scp": "a a.wav\na b.wav"}, "line 2: a is listed twice"),
        ({"wav.scp": "a a.wav", "utt2spk": "a ann lee"}, "should read '<utterance> <speaker>'"),
        ({"wav.scp": "a a.wav", "utt2spk": "a Дмитрий".encode("cp1251")}, "another encoding"),
        ({"wav.scp": "x gone.wav"}, "gone.wav, which is not found"),
        ({"wav.scp": "x a\0b"}, "not found"),
        ({"wav.scp": "a a.wav", "segments": "u a 2 1"}, "a later end"),
        ({"wav.scp": "a a.wav", "segments": "u a nan 1"}, "a later end"),
        ({"wav.scp": "a a.wav", "segments": "u z 0 1"}, "z is not in wav.scp"),
        ({"manifest.csv": "name,who\na.wav,ann"}, "no column named path"),
        ({"m.csv": "path,speaker\na.wav,ann\na.wav,bo"}, "two rows that differ"),
        ({"m.csv": "path,speaker\n,ann"}, "names no file"),
        ({"m.csv": "path,speaker\na.wav,ann", "n.csv": "path,speaker\na.wav,bo"}, "several manifests"),
        ({"m.csv": 'path,speaker,text\na.wav,ann,"Hi\nb.wav,bo,Bye"\n'}, "quote"),
        ({"metadata.jsonl": '{"file_name": "a.wav"}\n{"file_name": '}, "not JSON (Expecting value: line 2"),
    ],
)
def test_bad_lists(tmp_path, write, read, refusal, lists, cause):
    assert cause in refusal(read, write(tmp_path, "a.wav", lists))


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path, write, read):
    rows = [
        "\ufeffMy speakers;;;",
        "",
        " File Name ;Speaker_ID;Transcript;SEX",
        'a\\1.wav;007;"x; y";Female',
        ";;;",
    ]
    write(tmp_path, "a/1.wav b/1.wav b/2.wav", {"m.csv": "\r\n".join([*rows, "b/1.wav;NA;;"])})
    for corpus in read(tmp_path), read(tmp_path / "m.csv"):
        assert [(u.id, u.speaker, u.text) for u in corpus.utterances] == [
            ("a/1", "007", "x; y"),
            ("b/1", "NA", None),
        ]
        assert corpus.genders == {"007": "f"}
    assert [entry.name for entry in read(tmp_path).left_out] == ["b/2.wav"]
