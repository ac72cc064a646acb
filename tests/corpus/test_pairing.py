import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbe.progress import Progress


def rows(corpus):
    return [(u.id, u.speaker, u.text) for u in corpus.utterances]


def test_real_versions_that_differ_in_rate_and_length(data, read):
    folder = data / "protected"
    corpora = read(folder / "clean", folder / "antifake/protected", folder / "antifake/phonepure")
    assert rows(corpora[0]) == rows(corpora[1]) == rows(corpora[2])
    assert rows(corpora[2])[0] == ("1089-134686-0027", "1089", "HE CLASPED HIS HANDS ON THE DESK AND SAID")
    assert len({u.digest for corpus in corpora for u in corpus.utterances}) == 12


def test_a_bare_folder_takes_its_labels_from_its_partner(tmp_path, write, read):
    lists = {"text": "x hello", "spk2gender": "ann f"}
    labelled = write(tmp_path / "a", "ann/x.flac ann/y.flac bo/z.flac bo/v.flac", lists)
    bare = write(tmp_path / "b", "x.wav z.wav v.wav extra.wav", {"y.wav": ""})
    for a, b in read(labelled, bare), reversed(read(bare, labelled)):
        assert rows(a) == rows(b) == [("v", "bo", None), ("x", "ann", "hello"), ("z", "bo", None)]
        assert a.genders == b.genders == {"ann": "f"}
        assert [(e.name, e.reason[:17]) for e in a.left_out] == [("ann/y.flac", "no usable partner")]
        assert [(e.name, e.reason[:10]) for e in b.left_out] == [
            ("extra.wav", "no partner"),
            ("y.wav", "empty"),
        ]


def test_what_was_found_is_said(tmp_path, write, read):
    notes, progress = [], Progress()
    progress.note = notes.append
    read(write(tmp_path, "19-198-0001.wav 19-198-0002.wav 26-495-0001.wav"), progress=progress)
    assert notes == ["first: 2 speakers, 3 utterances, 1 s (LibriSpeech layout)"]


FILES = st.sets(st.tuples(st.sampled_from(["ann", "bo", "cy"]), st.sampled_from("123")))


@given(both=FILES.filter(len), only_a=FILES, only_b=FILES, known=st.booleans())
def test_namesakes_pair_whatever_else_is_there(tmp_path_factory, write, read, both, only_a, only_b, known):
    folder, in_a, in_b = tmp_path_factory.mktemp("pair"), both | only_a, both | only_b
    write(folder / "a", [f"{speaker}/{name}.wav" for speaker, name in in_a])
    write(folder / "b", [f"wrapper/{speaker}/{name}.flac" for speaker, name in in_b])
    labels = {f"{speaker}/{name}": speaker for speaker in ("ann", "bo", "cy") for name in "123"}
    options = {"known": labels} if known else {"speakers": "([^/]+)/[^/]+$"}
    a, b = read(folder / "a", folder / "b", **options)
    assert rows(a) == rows(b)
    files = [[(u.speaker, u.path.parent.name, u.path.stem) for u in corpus.utterances] for corpus in (a, b)]
    assert files[0] == files[1]
    assert sorted(files[0]) == sorted((speaker, speaker, name) for speaker, name in in_a & in_b)
    assert not known or all(u.id in labels for u in a.utterances)


def test_accents_pair_however_they_are_spelled(tmp_path, write, read):
    a, b = (write(tmp_path / form, [unicodedata.normalize(form, "zoë_1.wav")]) for form in ("NFC", "NFD"))
    assert rows(read(a, b)[1]) == [("zoë_1", "zoë", None)]


def test_vctk_pairs_with_or_without_the_microphone(tmp_path, write, read):
    a = write(tmp_path / "a", "p225/p225_001_mic1.flac p225/p225_001_mic2.flac")
    assert rows(read(a, write(tmp_path / "b", "p225_001.wav"))[1]) == [("p225_001_mic1", "p225", None)]


def test_a_pattern_need_only_fit_one_version(tmp_path, write, read):
    a, b = write(tmp_path / "a", "wav/1.wav wav/2.wav"), write(tmp_path / "b", "f/ann/1.wav m/bo/2.wav")
    assert read(a, b, speakers="([^/]+)/[^/]+$")[0].speakers == ["ann", "bo"]


def test_nothing_pairs(tmp_path, write, read, refusal):
    a, b = write(tmp_path / "a", "ann_1.wav ann_2.wav"), write(tmp_path / "b", "bo_1.wav bo_2.wav")
    assert "has ann_1 and" in refusal(read, a, b)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("{s}_{n}", "{s}_{n}_anon"),
        ("{s}_{n}", "anon_{s}_{n}"),
        ("{s}_{n}", "b3-{s}_{n}.mc_0.8"),
        ("{s}_{n}", "{S}_{n}"),
        ("{s}_{n}_orig", "{s}_{n}"),
        ("{s}_{n}_clean", "{s}_{n}_mcadams"),
        ("{s}/{n}", "{S}/anon_{n}"),
        ("{s}/{n}", "{s}_{n}"),
    ],
)
def test_names_that_differ_pair_where_one_reading_fits(tmp_path, write, read, ours, theirs):
    names = [
        [form.format(s=s, S=s.upper(), n=n) + ".wav" for s in ("ann", "bo") for n in "12"]
        for form in (ours, theirs)
    ]
    a, b = read(write(tmp_path / "a", names[0]), write(tmp_path / "b", names[1]))
    assert [u.path for u in b.utterances] == [tmp_path / "b" / name for name in names[1]]
    assert rows(b) == rows(a) == rows(read(tmp_path / "a"))
    assert "4 names were paired though they differ" in b.notes[0]


def test_names_that_pair_in_two_ways_are_refused(tmp_path, write, read, refusal):
    a, b = write(tmp_path / "a", "x/1.wav y/2.wav x/3.wav"), write(tmp_path / "b", "1_2.wav")
    assert "two ways" in refusal(read, a, b)


def test_case_that_tells_files_apart_is_kept(tmp_path, write, read):
    a, b = (write(tmp_path / name, "ann/x.wav bo/X.wav") for name in "ab")
    assert rows(read(a, b)[1]) == [("X", "bo", None), ("x", "ann", None)]


def test_a_lists_own_ids_do_not_keep_its_files_from_pairing(tmp_path, write, read):
    a = write(tmp_path / "a", "x.wav y.wav", {"m.csv": "ID,wav,spk_id\n1,x.wav,ann\n2,y.wav,bo"})
    b = read(a, write(tmp_path / "b", "x.wav y.wav"))[1]
    assert [(u.speaker, u.path.name) for u in b.utterances] == [("ann", "x.wav"), ("bo", "y.wav")]


def test_conflicting_speakers_are_an_error_but_other_names_are_not(tmp_path, write, read, refusal):
    a = write(tmp_path / "a", "ann/1.wav ann/2.wav bo/3.wav")
    assert read(a, write(tmp_path / "b", "x/1.wav x/2.wav y/3.wav"))[1].speakers == ["ann", "bo"]
    assert "2 is ann in" in refusal(read, a, write(tmp_path / "c", "ann/1.wav bo/2.wav bo/3.wav"))


def test_known_speakers_come_first_and_one_person_keeps_one_name(tmp_path, write, read):
    write(tmp_path, "ann/1.wav ann/2.wav bo/3.wav bo/4.wav")
    assert [u.speaker for u in read(tmp_path, known={"1": "007"}).utterances] == ["007", "007", "bo", "bo"]
    corpus = read(tmp_path, known={"1": "x", "2": "y"})  # so the folders are not speakers after all
    assert (corpus.speakers, len(corpus.left_out)) == (["x", "y"], 2)


@pytest.mark.parametrize(
    "lists",
    [
        {"m.csv": "path,speaker,Emo,Locale\n1.wav,ann,Happy,en-GB\n2.wav,bo,,"},
        {
            "wav.scp": "1 1.wav\n2 2.wav",
            "utt2spk": "1 ann\n2 bo",
            "utt2emo": "1 Happy",
            "utt2lang": "1 en-GB",
        },
    ],
)
def test_emotions_and_languages_reach_every_version(tmp_path, write, read, lists):
    for corpus in read(write(tmp_path / "a", "1.wav 2.wav"), write(tmp_path / "b", "1.wav 2.wav", lists)):
        assert [(u.emotion, u.language) for u in corpus.utterances] == [("happy", "en-gb"), (None, None)]
