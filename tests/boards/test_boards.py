import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from vbe.db.runs import insert_entry

import vbe
from tests.made import vectors_file, voices, waves_of, written
from vbe.boards.ranking import pareto_front, trade_offs
from vbe.features.dvector import DVector
from vbe.report.board import board_table
from vbe.sample import SPEECH
from vbe.store.database import writing
from vbe.store.runs import Visitor
from vbe.tracks import privacy
from vbe.tracks.strongest import strongest

SMALL = vbe.Settings(features="dvector", utility="wer", whisper="tiny")
PUBLIC = vbe.Filing(owner="ann", public=True)


@pytest.fixture
def pack(home, tmp_path):
    """The audio of a new benchmark called small, unpacked."""
    benchmark = vbe.freeze_privacy("small", voices(tmp_path / "speech", 4, 3), settings=SMALL)
    with zipfile.ZipFile(benchmark.pack) as archive:
        archive.extractall(tmp_path / "pack")
    return tmp_path / "pack"


def test_an_entry_is_ranked_once_it_is_published(pack):
    run = vbe.enter_benchmark("small", pack, name="as it was", filing=vbe.Filing(owner="ann"))
    assert run.refusal is None
    assert vbe.get_board("small").entries == []
    vbe.publish_run(run.id, True, Visitor("ann"))
    [entry] = vbe.get_board("small").entries
    assert entry.score == strongest(run.metrics).value
    assert entry.wer == run.metric("whisper", "anonymised", "wer").value
    assert b"as it was" in vbe.board_csv("small")
    vbe.hide_run(run.id)
    assert vbe.get_board("small").total == 0
    with pytest.raises(vbe.InputError, match="has entries"):
        vbe.delete_benchmark("small")
    vbe.delete_run(run.id)
    folder = vbe.get_benchmark("small").folder
    vbe.delete_benchmark("small")
    assert not folder.exists()
    assert not vbe.list_benchmarks()


@pytest.mark.parametrize("fault", ["missing", "silent"])
def test_an_incomplete_entry_is_told_which_file(pack, fault):
    file = sorted(pack.rglob("*.flac"))[3]
    file.unlink()
    if fault == "silent":
        soundfile.write(file, np.zeros(32000), 16000)
    with pytest.raises(vbe.InputError, match=rf"not ranked.*{file.stem} \(.*{fault[:5]}"):
        vbe.enter_benchmark("small", pack, filing=PUBLIC)
    assert vbe.list_runs()[1] == 0


@pytest.mark.parametrize("fault", ["noise", "other words"])
def test_noise_and_wrong_words_are_not_ranked(pack, fault):
    files = sorted(pack.rglob("*.flac"))
    contents = [file.read_bytes() for file in files]
    for at, file in enumerate(files):
        if fault == "noise":
            soundfile.write(file, np.random.default_rng(at).normal(0, 0.1, 24000), 16000)
        else:
            file.write_bytes(contents[at - 4])
    # The entrant's own transcripts fit the swapped audio, and must count for nothing.
    said = [line.split(" ", 1) for line in (pack / "speech/text").read_text().splitlines()]
    (pack / "speech/text").write_text(
        "".join(f"{name} {said[at - 4][1]}\n" for at, (name, _) in enumerate(said))
    )
    assert "word error rate" in vbe.enter_benchmark("small", pack, filing=PUBLIC).refusal
    assert vbe.get_board("small").entries == []


def test_other_weights_or_a_drifting_engine_are_not_ranked(pack, monkeypatch):
    vbe.enter_benchmark("small", pack)
    real_init = DVector.__init__

    def refusal(**changes):
        def init(self, *arguments):
            real_init(self, *arguments)
            self.card = replace(self.card, **changes)

        monkeypatch.setattr(DVector, "__init__", init)
        return vbe.enter_benchmark("small", pack).refusal

    assert "dvector has changed" in refusal(revision="other")
    assert refusal(engine="another that agrees") is None
    random = np.random.default_rng(0)
    monkeypatch.setattr(DVector, "extract", lambda _, waves: list(random.normal(size=(len(waves), 8))))
    assert "inference engine" in refusal(engine="a faulty one")


def test_a_purification_benchmark_keeps_its_clean_speech_secret(home, tmp_path):
    clean = voices(tmp_path / "clean", 3, 2)
    vbe.write_baseline("protect", clean, tmp_path / "protected")
    benchmark = vbe.freeze_purification("pure", clean, tmp_path / "protected", enrol=SPEECH, settings=SMALL)
    with zipfile.ZipFile(benchmark.pack) as archive:
        assert sum(name.endswith(".flac") for name in archive.namelist()) == 6
    untouched = vbe.enter_benchmark("pure", benchmark.pack, filing=PUBLIC)
    assert [entry.score for entry in vbe.get_board("pure").entries] == [0]
    with pytest.raises(vbe.NotAllowed):
        vbe.export_run(untouched.id, "bundle", Visitor("ann"))
    assert "clean recordings" in vbe.enter_benchmark("pure", benchmark.folder / "clean.zip").refusal


def test_order_ties_search_and_paging(pack, tmp_path):
    shared, own = (
        np.random.default_rng(0).normal(0, 0.3, 1000),
        np.random.default_rng(1).normal(0, 0.02, (4, 1000)),
    )
    for at, (name, score, wer) in enumerate(
        [("c", 1.2, 0.1), ("a", 0.5, 0.3), ("b", 0.51, 0.2), ("d", 1.4, 0.15)]
    ):
        run = vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz"), name=name, filing=PUBLIC)
        with writing() as connection:
            entry = {"benchmark": "small", "attacker": "", "score": score, "wer": wer}
            insert_entry(connection, run.id, entry, 40, (score + shared + own[at]).astype("<f4").tobytes())
    vbe.evaluate_embeddings(tmp_path / "v.npz", name="own vectors", filing=PUBLIC)

    def shown(**choices):
        return [(entry.rank, entry.name, entry.tied) for entry in vbe.get_board("small", **choices).entries]

    # The intervals of c and d overlap widely, but the paired test separates them.
    assert shown() == [(1, "a", False), (2, "b", True), (3, "c", False), (4, "d", False)]
    assert shown(search="B") == shown(limit=1, offset=1) == [(2, "b", True)]
    assert [row[1] for row in shown(sort="wer", max_wer=0.2)] == ["c", "d", "b"]
    assert pareto_front([0.1, 0.3, 0.2, 0.15], [1.2, 0.5, 0.51, 1.4]) == [0, 2, 1]


def test_equal_scores_share_a_rank_and_untouched_audio_has_none(pack, tmp_path):
    vbe.enter_benchmark("small", pack, name="untouched", filing=PUBLIC)
    waves = waves_of(pack)
    quieter = written({name: 0.9 * wave for name, wave in waves.items()}, tmp_path / "quieter")
    for name in ("first", "second"):
        vbe.enter_benchmark("small", quieter, name=name, filing=PUBLIC)
    entries = vbe.get_board("small").entries
    assert [(e.name, e.rank, e.reference) for e in entries] == [
        ("first", 1, False),
        ("second", 1, False),
        ("untouched", None, True),
    ]
    assert [point[0] for point in trade_offs("small")[0]] == ["first", "second"]
    assert [row[0] for row in board_table(vbe.get_board("small")).rows] == ["1", "1 =", "reference"]


def test_a_benchmark_can_go_with_its_entries_if_the_host_says_so(pack):
    vbe.enter_benchmark("small", pack, filing=PUBLIC)
    with pytest.raises(vbe.NotAllowed):
        vbe.delete_benchmark("small", Visitor("ann"), with_entries=True)
    vbe.delete_benchmark("small", with_entries=True)
    assert (vbe.list_benchmarks(), vbe.list_runs()[1]) == ([], 0)


def test_a_folder_named_like_a_model_is_not_frozen_in_its_place(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("tiny", "dvector"):
        (tmp_path / name).mkdir()
    benchmark = vbe.freeze_privacy("small", voices(tmp_path / "speech", 4, 3), settings=SMALL)
    assert vbe.enter_benchmark("small", benchmark.pack).refusal is None


def test_own_code_whose_files_have_changed_is_not_ranked(home, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import pathlib\nimport numpy as np\n\ndef bands(wave):\n"
        "    first = int(pathlib.Path(__file__).with_name('first').read_text())\n"
        "    return np.abs(np.fft.rfft(wave[:16000], 16000))[first : first + 50]\n"
    )
    (tmp_path / "first").write_text("100")
    settings = replace(SMALL, features=f"{tmp_path / 'mine.py'}:bands")
    pack = vbe.freeze_privacy("own", voices(tmp_path / "speech", 4, 3), settings=settings).pack
    assert [vbe.enter_benchmark("own", pack).refusal for _ in range(2)] == [None, None]
    (tmp_path / "first").write_text("300")
    assert "bands gives other results" in vbe.enter_benchmark("own", pack).refusal


@pytest.mark.parametrize("entered", [False, True])
def test_a_model_that_could_not_be_downloaded_joins_later(home, tmp_path, monkeypatch, entered):
    def unreachable(*_):
        raise vbe.ModelUnavailable("the hub cannot be reached")

    monkeypatch.setattr(privacy, "DEFAULT_FEATURES", ("formants", "dvector"))
    speech = voices(tmp_path / "speech", 4, 3)
    quieter = written({name: 0.9 * wave for name, wave in waves_of(speech, "opus").items()}, tmp_path / "out")
    with monkeypatch.context() as outage:
        outage.setattr(DVector, "__init__", unreachable)
        assert vbe.freeze_privacy("late", speech, settings=replace(SMALL, features=None)).missing == [
            "dvector"
        ]
        if entered:
            assert "dvector" in vbe.enter_benchmark("late", quieter, name="early", filing=PUBLIC).unavailable
    if entered:  # so only the host may add it
        assert "dvector" not in vbe.enter_benchmark("late", quieter).provenance["models"]
        vbe.enter_baselines("late", [])
    run = vbe.enter_benchmark("late", quieter, name="later", filing=PUBLIC)
    assert ("dvector" in run.provenance["models"], run.unavailable) == (True, {})
    shown = [(entry.name, entry.rank, entry.earlier_rules) for entry in vbe.get_board("late").entries]
    assert shown == [("later", 1, False), ("early", None, True)][: 1 + entered]
