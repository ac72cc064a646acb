"""The same four utterances as other toolkits and corpora lay them out."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as parquet
import pytest
import soundfile

from vbe.corpus.audio import load_audio

IDS = ["19-198-0001", "19-227-0001", "26-495-0001", "26-496-0001"]
FILES = [f"audio/{key}.flac" for key in IDS]
ROWS = [(key, key[:2], f"Zoë said {n}", file) for n, (key, file) in enumerate(zip(IDS, FILES, strict=True))]


def facts(corpus):
    return [(u.speaker, u.recording, u.text, u.digest) for u in corpus.utterances]


def lines(form, head=""):
    return head + "".join(form.format(k=k, s=s, t=t, f=f, chapter=k[:6]) + "\n" for k, s, t, f in ROWS)


def objects(make):
    return "\n".join(json.dumps(make(*row)) for row in ROWS)


def recording(key, speaker, text, file):
    return {
        "id": key,
        "sources": [{"type": "file", "channels": [0], "source": file}],
        "sampling_rate": 16_000,
    }


def supervision(key, speaker, text, file):
    times = {"start": 0.0, "duration": 0.4, "channel": 0}
    return {"id": key, "recording_id": key, **times, "text": text, "speaker": speaker}


def cut(*row):
    held = {"supervisions": [supervision(*row)], "recording": recording(*row)}
    return {"id": f"{row[0]}-0", "start": 0, "duration": 0.4, "channel": 0, **held, "type": "MonoCut"}


LAYOUTS = {
    "SpeechBrain": {
        "test-clean.csv": lines("{k},0.4,$data_root/{f},{chapter},{t}", "ID,duration,wav,spk_id,wrd\n")
    },
    "SpeechBrain in samples": {
        "dev.csv": lines("{k}_0,0.4,{f},0,6400,{s},{t}", "ID,duration,wav,start,stop,spk_id,wrd\n")
    },
    "SpeechBrain's JSON": {
        "test.json": json.dumps(
            {k: {"wav": "{data_root}/" + f, "spk_id": s, "words": t} for k, s, t, f in ROWS}
        )
    },
    "NeMo": {
        "all.json": objects(
            lambda k, s, t, f: {
                "audio_filepath": f"/gone/{f}",
                "offset": 0,
                "duration": 0.395,
                "label": s,
                "text": t,
            }
        )
    },
    "lhotse's cuts": {"cuts.jsonl.gz": gzip.compress(objects(cut).encode())},
    "lhotse's supervisions": {
        "a_recordings.jsonl": objects(recording),
        "a_supervisions.jsonl": objects(supervision),
    },
    "lhotse's Kaldi folder": {
        "wav.scp": lines(
            "{k} ffmpeg -threads 1 -i {f} -ar 16000 -map_channel 0.0.0  -f wav -threads 1 pipe:1 |"
        ),
        "segments": lines("{k} {k} 0.0 0.4"),
        "utt2spk": lines("{k} {chapter}"),
        "text": lines("{k} {t}").encode("utf-16"),
    },
    "VITS": {"list.csv": lines("{f}|{s}|{t}")},
    "Excel's CSV": {"m.csv": lines("{f};{s};{t}", "File;Speaker;Transcript\r\n").encode("cp1252")},
    "two tables": {"a.csv": lines("{f},{s}", "path,speaker\n"), "b.tsv": lines("{k}\t{t}", "id\ttext\n")},
    "TIMIT's transcripts": {f"audio/{k}.TXT": f"0 6400 {t}\n" for k, _, t, _ in ROWS},
    "a folder of texts": {f"text/{k}.txt": t for k, _, t, _ in ROWS},
    "a column that names the texts": {
        "m.csv": lines("{f},{s},text/{k}.txt,yes", "file,speaker,transcript,test\n"),
        **{f"audio/{k}.lab": t for k, _, t, _ in ROWS},
    },
    "MLS's transcripts": {"transcripts.txt": lines("{k}\t{t}")},
    "transcripts by file name": {"transcript.txt": lines("{k}.flac\t{t}")},
    "results beside it": {
        "text": lines("{k} {t}"),
        "results.csv": lines("{f},x,heard", "file,speaker,text\n").encode("utf-16"),
        "other.csv": b"\x89HDF",
    },
}


@pytest.fixture
def clean(tmp_path, write, read):
    return facts(read(write(tmp_path / "clean", FILES, {"text": lines("{k} {t}")})))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_as_the_clean_form(tmp_path, write, read, clean, layout):
    corpus = read(write(tmp_path / "given", FILES, LAYOUTS[layout]))
    assert (facts(corpus), corpus.left_out) == (clean, ())


def test_texts_beside_the_folder_that_was_given(tmp_path, write, read, clean):
    assert facts(read(write(tmp_path / "given", FILES, LAYOUTS["a folder of texts"]) / "audio")) == clean


def test_parquet_that_holds_its_audio(tmp_path, read, clean):
    (tmp_path / "data").mkdir()
    for shard in (0, 1):
        rows = [
            {
                "audio": {"bytes": (tmp_path / "clean" / f).read_bytes(), "path": f"{k}.flac"},
                "speaker_id": int(s),
                "text": t,
            }
            for k, s, t, f in ROWS[shard::2]
        ]
        parquet.write_table(pa.Table.from_pylist(rows), tmp_path / f"data/test-0000{shard}-of-00002.parquet")
    corpus = read(tmp_path / "data")
    assert facts(corpus) == clean
    assert not corpus.utterances[0].path.exists()


def test_metadata_outranks_class_folders(tmp_path, write, read, refusal):
    def metadata(key):
        rows = zip(names, ["ann", "bo", "cy"] if key == "speaker" else ["cats", "cats", "dogs"], strict=True)
        return {"metadata.jsonl": "\n".join(json.dumps({"file_name": f, key: value}) for f, value in rows)}

    names = ["cats/1.wav", "cats/2.wav", "dogs/3.wav"]
    assert read(write(tmp_path, names, metadata("speaker"))).speakers == ["ann", "bo", "cy"]
    assert "labels, but no speakers" in refusal(read, write(tmp_path, lists=metadata("label")))


def test_splits_are_pooled_and_versions_are_not(tmp_path, write, read, refusal):
    def folders(*names):
        lists = {f"{name}/metadata.csv": "file_name,speaker\n1.wav,ann" for name in names}
        return write(tmp_path / names[0], [f"{name}/1.wav" for name in names], lists)

    assert [u.id for u in read(folders("train", "test")).utterances] == ["test/1", "train/1"]
    assert "several manifests" in refusal(read, folders("original", "anonymised"))


def test_common_voice(tmp_path, write, read):
    head = "client_id\tpath\tsentence_id\tsentence\tgender\tlocale\n"
    rows = ['ann\t1.mp3\ta\t"Hi, she said\tfemale_feminine\ten\n', 'bo\t2.mp3\tb\tBye"\t\ten\n']
    tables = {"validated.tsv": head + "".join(rows), "test.tsv": head + rows[0], "dev.tsv": head}
    write(
        tmp_path, "clips/1.mp3 clips/2.mp3", tables | {"clip_durations.tsv": "clip\tduration[ms]\n1.mp3\t400"}
    )
    for corpus in read(tmp_path), read(tmp_path / "validated.tsv"):
        assert [(u.speaker, u.text) for u in corpus.utterances] == [("ann", '"Hi, she said'), ("bo", 'Bye"')]
        assert corpus.genders == {"ann": "f"}
    assert "validated.tsv is read" in read(tmp_path).notes[0]
    assert read(tmp_path / "test.tsv").speakers == ["ann"]


@pytest.mark.parametrize(
    "command",
    [
        "ffmpeg -threads 1 -i r.wav -ar 16000 -map_channel 0.0.1  -f wav -threads 1 pipe:1 |",
        "sph2pipe r.wav -f wav -c 2 -p | ffmpeg -threads 1 -i pipe:0 -ar 16000 -f wav -threads 1 pipe:1 |",
        "sox r.wav -t wav - remix 2 |",
    ],
)
def test_a_pipe_that_picks_a_channel(tmp_path, write, read, tone, command):
    soundfile.write(tmp_path / "r.wav", list(zip(tone(1), tone(2), strict=True)), 16_000)
    corpus = read(write(tmp_path, lists={"wav.scp": f"b {command}", "utt2spk": "b bo", "utt2gender": "b m"}))
    assert load_audio(corpus.utterances[0]) == pytest.approx(tone(2), abs=1e-4)
    assert corpus.genders == {"bo": "m"}


def test_samples_are_counted_at_the_files_own_rate(tmp_path, write, read, tone):
    soundfile.write(tmp_path / "r.wav", tone(1, 2, 8000), 8000)
    write(tmp_path, lists={"m.csv": "ID,duration,wav,start,stop,spk_id\nu,2.0,r.wav,4000,12000,ann"})
    assert read(tmp_path).utterances[0].span == (0.5, 1.5)


def test_spoken_numbers_are_not_taken_for_times(tmp_path, write, read):
    write(tmp_path, "ann_1.wav", {"ann_1.txt": "1914 1918 were the years"})
    assert read(tmp_path).utterances[0].text == "1914 1918 were the years"


@pytest.mark.parametrize(
    "lists",
    [
        {"who.csv": "file,voice of\nann_1.wav,cy"},
        {"metadata.csv": "name,speaker\nann_1.wav,cy"},
        {"list.csv": "file,speaker\nelsewhere.wav,cy"},
        {"results.csv": "file,text\nann_1.wav,as heard"},
        {"asr.csv": "file,text\nann_1.wav,as heard"},
        {"ann_1.TextGrid": "intervals"},
        {"whisper/ann_1.txt": "as heard"},
        {"transcript.txt": "It was a dark night.\nIt rained."},
    ],
)
def test_what_is_passed_over_is_named(tmp_path, write, read, lists):
    corpus = read(write(tmp_path, "ann_1.wav", lists))
    assert [(u.speaker, u.text) for u in corpus.utterances] == [("ann", None)]
    assert [note.partition(",")[0] for note in corpus.notes] == [f"Not used: {min(lists).rpartition('/')[2]}"]


def test_one_speaker_in_two_spellings_is_a_question(tmp_path, write, read, refusal):
    write(tmp_path, "1.wav 2.wav", {"m.csv": "path,speaker\n1.wav,ann\n2.wav,Ann"})
    assert "both 'Ann' and 'ann'" in refusal(read, tmp_path)


def test_a_file_of_another_kind_is_named(tmp_path, write, read, refusal):
    message = refusal(read, write(tmp_path, lists={"v.npy": b"\x93NUMPY\x01\0"}) / "v.npy")
    assert "is a NumPy file; give audio" in message


@pytest.mark.parametrize(
    "times", ["offset,duration\n0.1,0.3", "onset,offset\n0.1,0.4", "Start time,End (s)\n0:00.1,0:00.4"]
)
def test_times_under_other_names(tmp_path, write, read, times):
    write(tmp_path, "r.wav", {"m.csv": "path,speaker," + times.replace("\n", "\nr.wav,ann,")})
    assert read(tmp_path).utterances[0].span == (0.1, 0.4)
