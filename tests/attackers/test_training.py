import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import vbe
from tests.made import voices
from vbe.attackers.neural.chunks import Chunks
from vbe.attackers.neural.learners import make_learner
from vbe.attackers.neural.recipe import Recipe
from vbe.attackers.neural.train import train_network, undertraining
from vbe.attackers.neural.validation import hold_back
from vbe.cli.attacker import app
from vbe.corpus.audio import load_audio
from vbe.corpus.reading import open_speech
from vbe.errors import InputError
from vbe.features.registry import load_feature
from vbe.features.saved import read_description, read_weights, save
from vbe.features.speechbrain.networks import build_ecapa
from vbe.metrics.eer import eer
from vbe.metrics.similarity import unit
from vbe.progress import Progress

SMALL = Recipe(channels=32, epochs=2, batch=8, learning_rate=0.003, anonymised=False)
BRIEF = Recipe(channels=16, epochs=2, batch=4)

KILLED_IN_THE_SECOND_EPOCH = f"""
import os, signal, sys
from pathlib import Path
from vbe.models.training import trainer
from vbe.attackers.neural.recipe import Recipe
from vbe.attackers.neural.train import train_network
from vbe.corpus.reading import open_speech
from vbe.progress import Progress

class Killer(Progress):
    def start(self, stage, total):
        self.stage, self.done = stage, 0

    def advance(self, amount):
        self.done += amount
        if self.stage.startswith("epoch 2") and self.done == 2:
            os.kill(os.getpid(), signal.SIGKILL)

trainer.CHECKPOINT_SECONDS = 0
with open_speech({{"speech": Path(sys.argv[1])}}) as corpora:
    train_network(corpora["speech"], Path(sys.argv[2]), {BRIEF!r}, device="cpu", progress=Killer())
"""


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "small"
    with open_speech({"speech": data / "train"}) as corpora:
        train_network(corpora["speech"], out, SMALL, device="cpu")
    return out


def test_a_small_ecapa_beats_its_untrained_self_on_unseen_speakers(trained, unseen):
    waves, design = [load_audio(u) for u in unseen.utterances], hold_back(unseen.utterances, {}, 0)
    untrained = make_learner(SMALL, 2).network.eval()
    before = eer(design.trials(np.stack([untrained.embed_array(wave) for wave in waves]))).value
    after = eer(design.trials(np.stack(load_feature(str(trained)).extract(waves)))).value
    assert after < before - 0.05


def test_a_saved_attacker_says_how_it_was_trained(trained, few):
    feature = load_feature(str(trained))
    assert (feature.card.name, feature.informed) == ("small", False)
    assert len(feature.training_speakers) == 45
    assert len(read_description(trained).training["log"]) == SMALL.epochs + 1
    assert sorted(path.name for path in trained.iterdir()) == ["attacker.json", "attacker.safetensors"]
    with pytest.raises(InputError, match="already holds"):
        train_network(few, trained, SMALL)


def test_a_run_repeats_its_attackers_warnings(trained, home, tmp_path):
    weak = shutil.copytree(trained, tmp_path / "weak")
    save(weak, replace(read_description(weak), warnings=["It may be undertrained."]), read_weights(trained))
    settings = vbe.Settings(features=str(weak), utility=())
    assert (
        "weak: It may be undertrained."
        in vbe.evaluate_privacy(voices(tmp_path / "speech"), settings=settings).warnings
    )


def test_a_killed_training_resumes_to_the_same_weights(few, tmp_path):
    killed, unbroken, heard = tmp_path / "killed", tmp_path / "unbroken", Notes()
    child = subprocess.run([sys.executable, "-c", KILLED_IN_THE_SECOND_EPOCH, few.root, killed], check=False)
    assert child.returncode == -signal.SIGKILL
    with pytest.raises(InputError, match="has finished"):
        load_feature(str(killed))
    with pytest.raises(InputError, match="other settings or other speech"):
        train_network(few, killed, replace(BRIEF, epochs=3), device="cpu")
    (download := killed / ".speech.zip.part").touch()
    train_network(few, killed, BRIEF, device="cpu", progress=heard)
    assert download.exists()
    train_network(few, unbroken, BRIEF, device="cpu")
    assert "Resuming after step 6." in heard.notes
    torch.testing.assert_close(read_weights(killed), read_weights(unbroken), rtol=0, atol=0)


def test_fine_tuning_starts_from_the_weights_and_remembers_their_speakers(trained, few, tmp_path):
    saved = train_network(few, tmp_path, Recipe(start_from=str(trained), epochs=1, batch=4), device="cpu")
    change = (read_weights(tmp_path)["fc.conv.weight"] - read_weights(trained)["fc.conv.weight"]).abs().max()
    assert 0 < change < 1e-3
    assert saved.speakers == read_description(trained).speakers
    assert load_feature(str(tmp_path)).informed


@pytest.mark.parametrize("head", [False, True])
def test_a_trained_wavlm_loads_as_it_was_validated(head, small_wavlm, few, tmp_path):
    recipe = Recipe("wavlm", str(small_wavlm(head)), epochs=2, batch=4)
    saved = train_network(few, tmp_path, recipe, device="cpu")
    wave = load_audio(few.utterances[0])
    network = make_learner(recipe, 2).network.eval()
    before = network.embed_array(wave)
    network.model.load_state_dict(read_weights(tmp_path))
    loaded = load_feature(str(tmp_path)).extract([wave])[0]
    np.testing.assert_allclose(loaded, network.embed_array(wave), rtol=1e-4, atol=1e-4)
    assert not np.allclose(loaded, before, rtol=1e-2)
    assert str(recipe.start_from) not in str(saved)


def test_the_command_trains_a_phone_model(few, tmp_path):
    out = tmp_path / "phone"
    result = CliRunner().invoke(app, [str(few.root), "--out", str(out), "--model", "phone", "--epochs", "3"])
    assert result.exit_code == 0, result.output
    log, feature = read_description(out).training["log"], load_feature(str(out))
    assert log[-1]["loss"] < log[1]["loss"]
    assert (feature.card.name, feature.distance) == ("phone-trained", "euclidean")
    assert feature.extract([load_audio(few.utterances[0])])[0].sum() == pytest.approx(1)


def test_a_voiceprivacy_folder_loads_as_an_informed_attacker(few, tmp_path):
    network, saved = (
        build_ecapa([32, 32, 32, 32, 96]).eval(),
        tmp_path / "asv_anon" / "CKPT+2024-03-01+10-00-00+00",
    )
    saved.mkdir(parents=True)
    torch.save(network.embedding_model.state_dict(), saved / "embedding_model.ckpt")
    (saved.parent / "label_encoder.txt").write_text(
        "'103' => 0\n'19' => 1\n================\n'starting_index' => 0\n"
    )
    feature, wave = load_feature(str(saved.parent)), load_audio(few.utterances[0])
    assert (feature.card.name, feature.informed, feature.training_speakers) == (
        "asv_anon",
        True,
        {"103", "19"},
    )
    assert unit(feature.extract([wave])[0]) @ unit(network.embed_array(wave)) > 0.999
    assert np.array_equal(*feature.extract([wave, np.pad(wave, 8000)]))
    for spec in (str(saved), f"ecapa={saved.parent}"):
        assert load_feature(spec).training_speakers == {"103", "19"}
    with pytest.raises(InputError, match="write ecapa="):
        load_feature(str(saved.rename(tmp_path / "published")))


def test_chunks_come_from_inside_an_utterances_span(few):
    part = replace(few.utterances[0], span=(1.0, 1.5), seconds=0.5)
    [(waves, _)] = Chunks([part], size=2, seed=0).batches(range(1))
    np.testing.assert_array_equal(waves[0], np.tile(load_audio(part), 6))


@pytest.mark.parametrize(("last", "warning"), [(0.45, "did not lower"), (0.3, "undertrained"), (0.05, "")])
def test_undertraining_is_noticed(last, warning):
    found = " ".join(undertraining([{"validation_eer": 0.4}, {"validation_eer": last}]))
    assert warning in found
    assert bool(found) == bool(warning)


@pytest.mark.parametrize(
    "fault",
    [{"model": "gmm"}, {"epochs": 0}, {"batch": 1}, {"channels": 20}, {"model": "wavlm", "channels": 64}],
)
def test_a_senseless_recipe_is_refused(fault):
    with pytest.raises(InputError):
        Recipe(**fault)
