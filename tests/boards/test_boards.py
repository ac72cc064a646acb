import functools
import hashlib
import http.server
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from vbe.db.runs import insert_entry

import vbe
from tests.made import vectors_file, voices
from vbe.boards import entries, librispeech
from vbe.boards.ranking import pareto_front
from vbe.sample import SPEECH
from vbe.store.database import writing
from vbe.store.runs import Visitor
from vbe.tracks.evidence import Split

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
    assert entry.score == max(
        m.value for m in run.metrics if m.metric == "mean_disclosure" and m.scenario != "original"
    )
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
    from vbe.features.dvector import DVector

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


def test_a_few_utterances_swapped_for_noise_are_caught(pack, monkeypatch):
    for at, file in enumerate(sorted(pack.rglob("*.flac"))[::4]):
        soundfile.write(file, np.random.default_rng(at).normal(0, 0.1, 24000), 16000)
    lenient = replace(vbe.get_benchmark("small"), wer_limit=1)
    monkeypatch.setattr(entries, "get_benchmark", lambda _: lenient)
    assert "lost in 25%" in vbe.enter_benchmark("small", pack).refusal


def test_references_processed_unlike_the_inputs_are_caught(home, tmp_path):
    lenient = replace(SMALL, utility_subset=2)
    benchmark = vbe.freeze_privacy("all", voices(tmp_path / "speech", 12, 6), wer_limit=1, settings=lenient)
    vbe.write_baseline("lowpass", benchmark.pack, tmp_path / "out")
    honest = vbe.enter_benchmark("all", tmp_path / "out")
    assert honest.refusal is None
    for name in vbe.get_evidence(honest.id).get(Split).of("reference")[0]:
        file = next((tmp_path / "out").rglob(f"{name}.flac"))
        wave = soundfile.read(file)[0]
        soundfile.write(file, wave / 2 + np.random.default_rng(0).normal(0, 0.01, len(wave)), 16000)
    assert "processed unlike the rest" in vbe.enter_benchmark("all", tmp_path / "out").refusal


def test_a_benchmarks_training_speech_must_be_processed_too(home, tmp_path):
    train = voices(tmp_path / "train", 9, 3)
    for number in (1, 2, 3):
        shutil.rmtree(train / f"synthetic0{number}")
    benchmark = vbe.freeze_privacy("taught", voices(tmp_path / "speech", 3, 3), train=train, settings=SMALL)
    vbe.write_baseline("quantise", benchmark.pack, tmp_path / "out")
    honest = vbe.enter_benchmark("taught", tmp_path / "out")
    assert honest.refusal is None
    assert honest.metric("dvector", "semi-informed", "reference_count").value == 3
    for at, file in enumerate(sorted((tmp_path / "out/train").rglob("*.flac"))):
        soundfile.write(file, np.random.default_rng(at).normal(0, 0.1, 16000), 16000)
    assert "training speech is over the WER limit" in vbe.enter_benchmark("taught", tmp_path / "out").refusal
    with zipfile.ZipFile(benchmark.pack) as archive:
        archive.extractall(
            tmp_path / "out", [name for name in archive.namelist() if name.startswith("train/")]
        )
    assert "left unprocessed" in vbe.enter_benchmark("taught", tmp_path / "out").refusal


def test_the_standard_benchmark_from_a_local_server(data, home, tmp_path, monkeypatch):
    root = tmp_path / "LibriSpeech"
    for speaker in ("1089", "121", "908"):
        shutil.copytree(data / "eval" / speaker, root / "test-clean" / speaker, copy_function=shutil.copyfile)
    (root / "SPEAKERS.TXT").write_text("; ID | SEX | SUBSET\n121 | F | test-clean\n908 | M | test-clean\n")
    with tarfile.open(tmp_path / "test-clean.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(root, "LibriSpeech")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/test-clean.tar.gz"
        with pytest.raises(vbe.VbeError, match="hash differs"):
            vbe.freeze_librispeech(url=url, settings=SMALL)
        monkeypatch.setattr(
            librispeech, "SHA256", hashlib.sha256((tmp_path / "test-clean.tar.gz").read_bytes()).hexdigest()
        )
        monkeypatch.setattr(librispeech, "UTTERANCES_A_SPEAKER", 6)
        benchmark = vbe.freeze_librispeech(url=url, settings=SMALL)
        server.shutdown()
    assert benchmark.description.startswith("3 speakers, 18 utterances")
    with zipfile.ZipFile(benchmark.pack) as archive:
        assert archive.read("speech/spk2gender") == b"121 f\n908 m\n"
        name = next(name for name in archive.namelist() if name.endswith(".flac"))
        frozen = soundfile.read(archive.extract(name, tmp_path))[0]
    assert np.array_equal(frozen, soundfile.read(next(root.rglob(name.rpartition("/")[2])))[0])
    with pytest.raises(vbe.InputError, match="never changes"):
        vbe.freeze_librispeech(url=url, settings=SMALL)
