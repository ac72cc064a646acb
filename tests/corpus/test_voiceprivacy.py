import shutil

import numpy as np
import pytest

from vbe.corpus.trials import read_list_genders, read_trial_lists
from vbe.corpus.voiceprivacy import open_tree
from vbe.limits import PUBLIC

SETS = {"enrolls": {"e1": "ann", "e2": "bo"}, "trials_f": {"t1": "ann", "t2": "cy"}, "trials_m": {"t3": "bo"}}
TRIALS = {"trials_f": "ann t1 target\nann t2 nontarget\n", "trials_m": "bo t3 target\n"}


@pytest.fixture
def tree(tmp_path, write):
    for part in ("dev", "test"):
        for name, speakers in SETS.items():
            speakers = {part + key: speaker for key, speaker in speakers.items()}
            lists = {
                "utt2spk": "".join(f"{key} {speaker}\n" for key, speaker in speakers.items()),
                "wav.scp": "".join(f"{key} corpora/{key}.flac\n" for key in speakers),
                "text": "".join(f"{key} said {key}\n" for key in speakers),
                "spk2gender": "ann f\n",
            }
            if name in TRIALS:
                lists["trials"] = (
                    TRIALS[name]
                    .replace(" t1", f" {part}t1")
                    .replace(" t2", f" {part}t2")
                    .replace(" t3", f" {part}t3")
                )
            write(tmp_path / f"data/libri_{part}_{name}", lists=lists)
            write(tmp_path / "corpora", [f"{key}.flac" for key in speakers])
            write(tmp_path / f"data/libri_{part}_{name}_mcadams", [f"wav/{key}.wav" for key in speakers])
    return tmp_path / "data"


def opened(*arguments, partition="test", **options):
    with open_tree(*arguments, **options) as tree:
        [part] = tree.parts([partition])
        return tree.speech(part)


def test_the_real_lists_match_a_plain_reading(data):
    lists = read_trial_lists(data / "vpc-lists")
    assert list(lists) == ["libri_test_trials_f", "libri_test_trials_m"]
    for name, found in lists.items():
        labels = np.where(found.reference == found.speaker, "target", "nontarget")
        lines = (data / "vpc-lists" / name / "trials").read_text().splitlines()
        assert sorted(map(" ".join, zip(found.reference, found.utterance, labels, strict=True))) == sorted(
            lines
        )
        assert len(found.enrolment_utterance) == 181
    assert len(read_list_genders(data / "vpc-lists")) == 40


def test_each_list_has_its_own_enrolment(tree, tmp_path):
    archive = tmp_path / shutil.make_archive(tmp_path / "lists", "zip", tree)
    for lists in read_trial_lists(tree), read_trial_lists(archive, PUBLIC):
        assert {name: found.enrolment_utterance[0] for name, found in lists.items()} == {
            f"libri_{part}_trials_{gender}": f"{part}e1" for part in ("dev", "test") for gender in "fm"
        }
    assert read_trial_lists(tree / "libri_dev_trials_f")["libri_dev_trials_f"].speaker.tolist() == [
        "ann",
        "cy",
    ]


def test_dev_never_borrows_the_test_enrolment(tree, refusal):
    for name in ("libri_dev_enrolls", "libri_dev_enrolls_mcadams", "libri_test_enrolls_mcadams"):
        shutil.rmtree(tree / name)
    assert "libri_dev_enrolls beside it" in refusal(read_trial_lists, tree)


@pytest.mark.parametrize(
    ("trials", "cause"),
    [
        ("", "is empty"),
        ("ann testt1", "should read"),
        ("ann testt1 2", "write target or nontarget"),
        ("ann testt1 nontarget", "its own speaker"),
        ("bo testt1 target", "also given as ann"),
        ("ann x target\nann x nontarget", "its own speaker"),
        ("zed testt1 nontarget", "not enrolled"),
        ("ann teste1 target", "also enrolled"),
    ],
)
def test_bad_trials(tree, refusal, trials, cause):
    (tree / "libri_test_trials_f/trials").write_text(trials)
    assert cause in refusal(read_trial_lists, tree / "libri_test_trials_f")


def test_a_tree_is_pooled_and_paired(tree):
    corpora, lists = opened(tree, "_mcadams")
    assert list(lists) == ["libri_test_trials_f", "libri_test_trials_m"]
    for name, suffix in ("original", ".flac"), ("anonymised", ".wav"):
        assert [u.speaker for u in corpora[name].utterances] == ["ann", "bo", "ann", "cy", "bo"]
        assert {u.path.suffix for u in corpora[name].utterances} == {suffix}
    assert opened(tree, "mcadams", partition="dev")[0]["anonymised"].utterances[0].id == "deve1"


def test_a_tree_without_its_original_audio(tree):
    corpora, _ = opened(tree, "_mcadams", limits=PUBLIC)
    assert list(corpora) == ["anonymised"]
    assert corpora["anonymised"].utterances[0].text == "said teste1"
    assert corpora["anonymised"].genders == {"ann": "f"}


def test_what_a_tree_lacks_is_named(tree, refusal):
    assert "choose from _mcadams" in refusal(opened, tree, "_b2")
    shutil.rmtree(tree / "libri_test_trials_m_mcadams")
    assert "no folder libri_test_trials_m_mcadams" in refusal(opened, tree, "_mcadams")
    shutil.copytree(tree / "libri_test_trials_m", tree / "libri_test_trials_m_mcadams")
    assert "names the original audio" in refusal(opened, tree, "_mcadams")
