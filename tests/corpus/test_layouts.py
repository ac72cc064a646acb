import pytest

from vbe.corpus.discovery.layouts import read_layout
from vbe.corpus.names import trail_of
from vbe.corpus.reading import find_speech


def speakers_of(names):
    return read_layout([trail_of(name) for name in names.split()])


@pytest.mark.parametrize(
    ("names", "speakers"),
    [
        ("LibriSpeech/test-clean/19/198/19-198-0001 LibriSpeech/test-clean/26/495/26-495-0000", "19 26"),
        ("train/19-198-0001 test/26-495-0000", "19 26"),
        ("19/198/19-198-0001 19/227/19-227-0001", "19 19"),
        ("19_198_000000_000002 26_495_000004_000000", "19 26"),
        ("ann/19-198-0001 bo/26-495-0000", "ann bo"),
        ("wav48/p225/p225_001 wav48/p226/p226_001_mic1", "p225 p226"),
        ("wav/ann/001 wav/bo/001", "ann bo"),
        ("f1/a m1/a", "f1 m1"),
        ("ann/session1/1 ann/session2/1 bo/session1/1", "ann ann bo"),
        ("id10270/x6uY/00001 id10270/8jEA/00001 id10271/1gtz/00001", "id10270 id10270 id10271"),
        ("f/ann/ann_1 f/cy/cy_1 m/bo/bo_1", "ann cy bo"),
        ("ann/utt_1 ann/utt_2 bo/utt_1", "ann ann bo"),
        ("ann_001 ann_002 bo_001", "ann ann bo"),
        ("s1-u1 s1-u2 s2-u1", "s1 s1 s2"),
        ("007_1 007_2 7_1", "007 007 7"),
        ("ann_001 ann_002", "ann ann"),
        ("utt1_spk2 utt1_spk3 utt2_spk2", "spk2 spk3 spk2"),
        ("speaker_01_take_1 speaker_02_take_1", "speaker_01 speaker_02"),
    ],
)
def test_names_that_give_the_speaker(names, speakers):
    assert speakers_of(names).speakers == speakers.split()


@pytest.mark.parametrize(
    "names",
    [
        "f/1 f/2 m/3",
        "female/ann/1 male/bo/1",
        "train/1 test/2",
        "train/ann/1 test/ann/2 test/bo/1",
        "train/train_1 test/test_1",
        "batch1/a batch2/b",
        "original/ann/1 anonymised/ann/1",
        "DR1/FCJF0/SA1 DR2/MABC0/SA1",
        "leeds/ann/1 leeds/bo/1 york/cy/1",
        "monday/ann_1 monday/bo_1 friday/ann_2",
        "2024-01-05/1 2024-01-06/1",
        "001 002 003",
        "utt_001 utt_002",
        "0_jackson_0 0_theo_0 1_jackson_0",
        "001_ann 002_ann 003_bo",
        "hello_ann hello_bo bye_ann",
        "f_ann_1 m_bo_1",
        "x_ann_1 x_bo_1",
        "mary_jane_1 mary_ann_1 bo_1",
        "03-01-06-01-02-01-12 03-01-05-02-01-02-11",
        "20240105_1 20240105_2 20240106_1",
    ],
)
def test_names_that_leave_doubt_give_no_speaker(names):
    layout = speakers_of(names)
    assert layout.doubt
    assert not any(layout.speakers)


def test_real_librispeech(data, read):
    corpus = read(data / "eval")
    first = corpus.utterances[0]
    assert corpus.describe() == "40 speakers, 960 utterances, 74 min"
    assert (first.id, first.speaker, first.recording) == ("1089-134686-0001", "1089", "1089-134686")
    assert first.text == "STUFF IT INTO YOU HIS BELLY COUNSELLED HIM"
    assert (len(corpus.genders), corpus.left_out) == (40, ())


def test_doubt_names_the_remedy_and_the_remedy_works(tmp_path, write, read, refusal):
    write(tmp_path, "f/ann/1.wav f/cy/1.wav m/bo/1.wav")
    message = refusal(read, tmp_path)
    assert "--speakers" in message
    assert read(tmp_path, speakers=message.split("'")[-2]).speakers == ["ann", "bo", "cy"]
    with find_speech(tmp_path) as corpus:
        assert (corpus.speakers, corpus.root) == ([""], tmp_path)


@pytest.mark.parametrize(
    ("pattern", "cause"), [("(", "not a usable"), ("a", "one group"), ("(z)", "not match")]
)
def test_bad_patterns(tmp_path, write, read, refusal, pattern, cause):
    assert cause in refusal(read, write(tmp_path, "ann_1.wav"), speakers=pattern)


def test_vctk(tmp_path, write, read):
    lists = {
        "txt/p225/p225_001.txt": "Please call\nStella.\n",
        "speaker-info.txt": "ID AGE GENDER\n225  23  F  English",
    }
    write(
        tmp_path, "wav/p225/p225_001_mic1.flac wav/p225/p225_001_mic2.flac wav/p226/p226_001_mic2.flac", lists
    )
    for corpus in read(tmp_path), read(tmp_path / "wav"):
        assert [(u.id, u.text) for u in corpus.utterances] == [
            ("p225_001_mic1", "Please call Stella."),
            ("p226_001_mic2", None),
        ]
        assert corpus.genders == {"p225": "f"}
        assert ["second microphone" in entry.reason for entry in corpus.left_out] == [True]


def test_librispeech_speaker_table(tmp_path, write, read):
    table = ";ID |SEX| SUBSET\n19   | F | train | 25.1 | Kara\n60   | M | train | 20.1 | |CBW|Simon\n"
    write(tmp_path, "a/19/198/19-198-0001.flac a/60/121/60-121-0001.flac", {"SPEAKERS.TXT": table})
    assert read(tmp_path / "a").genders == {"19": "f", "60": "m"}


def test_litter_case_spaces_and_accents(tmp_path, write, read):
    litter = {"__MACOSX/bo/1.wav": "x", "bo/._1.wav": "x", ".DS_Store": "x", "results.csv": "file,mos\n1,2"}
    corpus = read(write(tmp_path, ["Zoë M/a b.WAV", "bo/1.Flac"], litter))
    assert [(u.id, u.speaker) for u in corpus.utterances] == [("1", "bo"), ("a b", "Zoë M")]
    assert corpus.left_out == ()


def test_each_speakers_own_transcripts(tmp_path, write, read):
    write(tmp_path, "ann/1.wav bo/1.wav cy/1.wav", {"ann/text": "1 one", "bo/1.txt": "two"})
    assert [u.text for u in read(tmp_path).utterances] == ["one", "two", None]


def test_utt2spk_beside_the_audio(tmp_path, write, read):
    corpus = read(write(tmp_path, "1.wav 2.wav 3.wav", {"utt2spk": "\ufeff1 007\r\n\r\n2\t7 \r\n"}))
    assert [u.speaker for u in corpus.utterances] == ["007", "7"]
    assert [entry.name for entry in corpus.left_out] == ["3.wav"]


def test_a_link_back_up_is_followed_once(tmp_path, write, read):
    write(tmp_path, "ann/1.wav bo/2.wav")
    (tmp_path / "ann" / "up").symlink_to(tmp_path)
    assert len(read(tmp_path).utterances) == 2


def test_nothing_to_read(tmp_path, write, read, refusal):
    assert "not a file or a folder" in refusal(read, tmp_path / "absent")
    assert "has no WAV" in refusal(read, tmp_path)
    assert "not audio" in refusal(read, write(tmp_path, lists={"ann_1.m4a": "x"}))
