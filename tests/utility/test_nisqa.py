import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from torchmetrics.functional.audio import nisqa as stock

from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Utterance
from vbe.errors import ModelUnavailable
from vbe.utility.nisqa import Nisqa
from vbe.utility.nisqa.weights import find_weights

pytestmark = pytest.mark.filterwarnings("ignore:n_fft=4096 is too large")  # from torchmetrics


@pytest.fixture(scope="module")
def weights(request):
    """The copy in the test data, or else the published ones, downloaded."""
    try:
        return request.getfixturevalue("data") / "nisqa" / "nisqa.tar"
    except pytest.skip.Exception:
        with suppress(ModelUnavailable):
            return find_weights(None)
        raise


@pytest.fixture(scope="module")
def nisqa(weights):
    return pickle.loads(pickle.dumps(Nisqa(str(weights), "cpu")))


@pytest.fixture
def stock_mos(weights, monkeypatch):
    monkeypatch.setattr(stock, "NISQA_DIR", str(weights.parent))
    return lambda wave: stock.non_intrusive_speech_quality_assessment(torch.tensor(wave), 16_000)[0].item()


def test_every_score_is_the_reference_value(nisqa, clips, reference):
    scores = nisqa.extract(list(clips.values()))
    assert len(scores) == 80 and scores[0].shape == ()
    assert np.array(scores) == pytest.approx([reference["nisqa"]["mos"][name] for name in clips], abs=0.02)


def test_the_sample_scores_as_in_torchmetrics(nisqa, parity_files, stock_mos):
    waves = [load_audio(Utterance("", "", file)) for file in parity_files[1][:3]]
    assert np.array(nisqa.extract(waves)) == pytest.approx([stock_mos(w) for w in waves], abs=0.001)


def test_damaged_speech_and_no_speech_score_as_in_torchmetrics(nisqa, join, stock_mos):
    _, wave = join(3)
    noise = np.random.default_rng(0).normal(0, 0.05, len(wave)).astype(np.float32)
    waves = [wave + noise, (wave * 30).clip(-1, 1), wave / 1000, noise, wave * 0]
    assert np.array(nisqa.extract(waves)) == pytest.approx([stock_mos(w) for w in waves], abs=0.001)


@pytest.mark.parametrize(("limit", "beyond"), [(2240, 2239), (834_239, 834_240)])
def test_the_shortest_and_longest_clips_are_scored_whole(nisqa, join, stock_mos, limit, beyond):
    wave = join(60)[1][8000:]
    with pytest.raises(RuntimeError):
        stock_mos(wave[:beyond])
    inside, outside = nisqa.extract([wave[:limit], wave[:beyond]])
    assert inside == pytest.approx(stock_mos(wave[:limit]), abs=0.001)
    assert outside == pytest.approx(inside, abs=0.5)


def test_a_tenth_of_a_second_is_repeated(nisqa, join, stock_mos):
    wave = join(2)[1][16_000:17_600]
    assert nisqa.extract([wave])[0] == pytest.approx(stock_mos(np.tile(wave, 2)[:2240]), abs=0.001)


def test_the_end_of_a_minute_counts_as_much_as_its_start(nisqa, join, stock_mos):
    clean = join(30)[1][:480_000]
    noisy = clean + np.random.default_rng(0).normal(0, 0.05, len(clean)).astype(np.float32)
    good, bad = stock_mos(clean), stock_mos(noisy)
    assert good - bad > 1
    assert nisqa.extract([np.concatenate([clean, noisy])])[0] == pytest.approx((good + bad) / 2, abs=0.001)


def test_a_score_does_not_depend_on_its_neighbours(nisqa, clips):
    waves = list(clips.values())[:3]
    assert nisqa.extract(waves) == [nisqa.extract([wave])[0] for wave in waves]


def test_other_weights_give_another_score_and_card(nisqa, data, clips, tmp_path):
    checkpoint = torch.load(data / "nisqa" / "nisqa.tar", map_location="cpu", weights_only=True)
    checkpoint["model_state_dict"]["pool_layers.0.model.linear3.bias"] -= 1
    torch.save(checkpoint, tmp_path / "harsh.tar")
    harsh, waves = Nisqa(str(tmp_path / "harsh.tar"), "cpu"), list(clips.values())[:1]
    assert harsh.extract(waves)[0] == pytest.approx(nisqa.extract(waves)[0] - 1, abs=1e-4)
    assert harsh.card.source == "harsh.tar" and harsh.card.key != nisqa.card.key


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("kind", ["cut short", "another model", "code"])
def test_a_wrong_file_is_refused_at_once(data, tmp_path, kind):
    path = tmp_path / "weights.tar"
    if kind == "cut short":
        path.write_bytes((data / "nisqa" / "nisqa.tar").read_bytes()[:500_000])
    else:
        torch.save({"args": Touches(tmp_path / "ran") if kind == "code" else torch.ones(3)}, path)
    with pytest.raises(ModelUnavailable, match=r"weights\.tar is damaged"):
        Nisqa(str(path))
    assert not (tmp_path / "ran").exists()
