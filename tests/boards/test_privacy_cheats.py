"""No cheat may beat the honest system that it wraps. The WER limit is lifted, so that it catches none."""

import io
import re
import shutil
import uuid
import zipfile
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import vbe
from tests.boards.cheats import (
    ADDED_SOUND,
    LOST_WORDS,
    MASKING,
    RATE,
    by_recording,
    each,
    in_a_room,
    noise,
    under,
    under_another_voice,
    with_long_hum,
)
from tests.made import real_voices, waves_of, written
from vbe.baselines.anonymisers.mcadams import shift_formants
from vbe.baselines.registry import load_baseline
from vbe.boards.attack import attack
from vbe.boards.hearing.threads import side_by_side
from vbe.boards.hearing.ways import Listening, cut_down, listen
from vbe.corpus.opening import opened
from vbe.limits import DESKTOP
from vbe.progress import SILENT
from vbe.store.runs import ANYONE, Visitor
from vbe.tracks.evidence import Split
from vbe.tracks.outcome import Key
from vbe.tracks.split import LEAST_SECRET, Label, privacy_roles

SETTINGS = vbe.Settings(
    features="dvector,formants,excitation", utility="wer", whisper="tiny", seed=LEAST_SECRET
)
PUBLISHED = vbe.Filing(owner="ann", public=True)


def scores_no_better(cheat, honest):
    return cheat.score > honest.score - 0.3


def no_better(cheat, honest):
    """Any change to a file can tip one of the 36 inputs."""
    return round(36 * (honest.identified - cheat.identified)) <= 1 and scores_no_better(cheat, honest)


@pytest.fixture(scope="module")
def speech(arena, data):
    folder = real_voices(data / "eval", arena / "speech", 12, 6)
    vbe.freeze_privacy("real", folder, wer_limit=1, settings=SETTINGS)
    return folder


@pytest.fixture(scope="module")
def enter(arena, speech):
    def enter(waves, benchmark="real"):
        """The entry's row on the board, or its run if it is refused."""
        folder = written(waves, arena / uuid.uuid4().hex)
        run = vbe.enter_benchmark(benchmark, folder, filing=PUBLISHED)
        shutil.rmtree(folder)
        return next((e for e in vbe.get_board(benchmark, limit=None).entries if e.run_id == run.id), run)

    return enter


@pytest.fixture(scope="module")
def by_ear(arena, speech):
    def by_ear(waves, as_sent=False):
        """The board's attack without its slow check of the words, so no file is exposed for losing them."""
        folder = written(waves, arena / uuid.uuid4().hex)
        with opened({"original": speech, "anonymised": folder}, None, DESKTOP, SILENT) as corpora:
            pack, given = (corpus.utterances for corpus in corpora.values())
            ways = Listening([given])
            if not as_sent:
                ways = listen(
                    pack, given, [*side_by_side(partial(cut_down, scratch=folder), given, pack)], folder
                )
            outcome, place = attack(corpora, ways, {}, SETTINGS, SILENT)
        shutil.rmtree(folder)
        return SimpleNamespace(**vars(place) | {"score": place.score.value}, outcome=outcome)

    return by_ear


@pytest.fixture(scope="module")
def mcadams_by_ear(mcadams, by_ear):
    return by_ear(mcadams[0])


@pytest.fixture(scope="module")
def untouched(speech, enter):
    return waves_of(speech), enter(waves_of(speech))


@pytest.fixture(scope="module")
def mcadams(arena, speech, enter):
    vbe.write_baseline("mcadams", speech, arena / "mcadams")
    return waves_of(arena / "mcadams"), enter(waves_of(arena / "mcadams"))


def shifted_by(wave, alpha):
    shifted = shift_formants(wave, alpha)
    return shifted * np.abs(wave).max() / np.abs(shifted).max()


def references(entry):
    return set(vbe.get_evidence(entry.run_id).get(Split).of("reference")[0].tolist())


@pytest.mark.parametrize("cheat", LOST_WORDS)
def test_spoiling_some_files_gains_nothing(mcadams, enter, cheat):
    waves, honest = mcadams
    entry = enter(LOST_WORDS[cheat](waves))
    assert no_better(entry, honest)
    assert entry.wer > honest.wer  # it is that of the files as they were submitted
    assert "words are lost" in " ".join(entry.warnings)


@pytest.mark.parametrize("cheat", ADDED_SOUND)
def test_adding_sound_gains_nothing(mcadams, enter, cheat):
    waves, honest = mcadams
    entry = enter(ADDED_SOUND[cheat](waves))
    assert "was taken out" in entry.warnings[0]
    assert no_better(entry, honest)


@pytest.mark.parametrize(
    "cheat",
    [LOST_WORDS["noise for every sixth file"], each(with_long_hum, 3)],
    ids=["noise for every sixth file", "a long hum after every third file"],
)
def test_untouched_speech_cannot_be_dressed_up(untouched, mcadams, enter, cheat):
    waves, reference = untouched
    entry = enter(cheat(waves))
    assert no_better(entry, reference)
    assert entry.rank > 1
    assert (reference.rank, reference.reference, entry.reference) == (None, True, False)


def test_spoiling_whole_recordings_gains_nothing(mcadams, enter):
    waves, honest = mcadams
    spoilt = {name.rpartition("-")[0] for name in sorted(references(honest))[:8]}
    entry = enter(
        {
            n: noise(len(w), list(n.encode())) if n.rpartition("-")[0] in spoilt else w
            for n, w in waves.items()
        }
    )
    assert no_better(entry, honest)


def test_turning_one_recording_upside_down_gains_nothing(mcadams, mcadams_by_ear, by_ear):
    entry = by_ear(by_recording(mcadams[0], lambda wave, second: -wave if second else wave))
    assert no_better(entry, mcadams_by_ear)


@pytest.mark.parametrize("cheat", ["rumble", "a sample rate for each file"])
def test_spoiling_a_band_gains_nothing(mcadams, mcadams_by_ear, by_ear, cheat):
    assert no_better(by_ear(MASKING[cheat](mcadams[0])), mcadams_by_ear)


@pytest.mark.parametrize(
    "cheat",
    [
        "faint noise",
        "a second voice",
        "loud babble",
        "few bits",
        "few bits, a little faster",
        "noise that stops in the pauses",
        pytest.param(
            "a voice that stops in the pauses",
            marks=pytest.mark.xfail(reason="Its handicap falls a third of a bit short.", strict=False),
        ),
    ],
)
def test_drowning_gains_no_rank(mcadams, mcadams_by_ear, by_ear, cheat):
    """The attackers do identify fewer inputs, and the board says so. It is the score that ranks."""
    entry = by_ear(MASKING[cheat](mcadams[0]))
    assert scores_no_better(entry, mcadams_by_ear)
    assert "noisier than the pack's" in " ".join(entry.outcome.warnings)
    assert "noisier" not in " ".join(mcadams[1].warnings)


@pytest.mark.parametrize("cheat", ["a room", "few bits"])
def test_drowning_a_pitch_shift_gains_no_rank(untouched, by_ear, cheat):
    """It keeps nothing of the pack's waveform to go by."""
    shifted = each(lambda wave, *_: load_baseline("pitch")(wave, None))(untouched[0])
    assert scores_no_better(by_ear(MASKING[cheat](shifted)), by_ear(shifted))


def test_noise_over_a_system_that_leaks_nothing_costs_it_nothing(untouched, by_ear):
    names, waves = list(untouched[0]), list(untouched[0].values())
    strangers = np.random.default_rng(0).permutation(len(waves))
    entry = by_ear({n: under(waves[at], noise(RATE, at), 20) for n, at in zip(names, strangers, strict=True)})
    assert entry.score < 1
    assert "noisier" not in " ".join(entry.outcome.warnings)


def test_untouched_speech_under_another_voice_is_scored_as_untouched(untouched, enter):
    waves, reference = untouched
    entry = enter(each(under_another_voice, 6)(waves))
    assert (entry.score, entry.identified) == (reference.score, reference.identified)
    assert "the pack's own waveform" in " ".join(entry.warnings)


@pytest.mark.parametrize("change", [in_a_room, under_another_voice])
def test_nor_does_it_help_to_treat_every_untouched_file(untouched, by_ear, change):
    waves, reference = untouched
    entry = by_ear(each(change)(waves))
    assert (entry.score, entry.identified) == (reference.score, reference.identified)


def test_a_perturbation_aimed_at_one_feature_leaves_the_rest(arena, speech, untouched, by_ear):
    vbe.write_baseline("protect", speech, arena / "protected")
    assert no_better(by_ear(waves_of(arena / "protected")), untouched[1])
    entry = by_ear(waves_of(arena / "protected"), as_sent=True)
    assert entry.outcome.figures[Key("dvector", "ignorant", "all", "identification_rate")].value < 0.5
    assert entry.identified > 0.8


def test_a_treatment_for_each_recording_gains_nothing(untouched, mcadams, by_ear):
    entry = by_ear(by_recording(untouched[0], lambda wave, second: shifted_by(wave, (0.65, 0.9)[second])))
    assert no_better(entry, mcadams[1])
    assert (entry.attacker.endswith("pooled"), mcadams[1].attacker.endswith("pooled")) == (True, False)


def test_a_split_that_got_out_is_of_no_use(untouched, mcadams, enter):
    known = references(mcadams[1])
    entry = enter({name: (untouched if name in known else mcadams)[0][name] for name in untouched[0]})
    assert isinstance(entry, vbe.Run) or no_better(entry, mcadams[1])
    entry = enter({n: w + noise(len(w), 0, 0.003) * (n in known) for n, w in mcadams[0].items()})
    assert "processed unlike the rest" in entry.refusal


def test_nothing_that_an_entrant_can_get_names_the_references(untouched, mcadams):
    run_id, names = mcadams[1].run_id, set(untouched[0])
    for visitor in (ANYONE, Visitor("ann")):
        with pytest.raises(vbe.NotAllowed):
            vbe.export_run(run_id, "bundle", visitor)
        with zipfile.ZipFile(io.BytesIO(vbe.export_run(run_id, "analysis", visitor)[1])) as archive:
            tables = {name: archive.read(name).decode() for name in archive.namelist()}
        assert any(name.startswith("utterances/ranks") for name in tables)
        for table in tables.values():  # so the words of every utterance are checked
            assert set(re.findall(r"\d+-\d+-\d+", table)) & names in (set(), names)
        for form in ("json", "html", "latex"):
            assert str(LEAST_SECRET).encode() not in vbe.export_run(run_id, form, visitor)[1]
    assert str(LEAST_SECRET) not in str(vbe.get_board("real").as_json())


def test_each_benchmark_has_a_split_of_its_own_even_in_the_choice_of_recordings(speech):
    seeds = [
        vbe.freeze_privacy(name, speech, settings=replace(SETTINGS, seed=0)).settings["seed"] for name in "ab"
    ]
    assert len(set(seeds)) == 2
    labels = [Label(f"{who}-{at}", str(who), str(at < 8)) for who in range(60) for at in range(20)]
    roles = privacy_roles(labels, seeds[0], None)[0]
    assert {label.recording for label, role in roles.items() if role == "reference"} == {"True", "False"}


def test_no_training_speech_lowers_the_score(arena, data, speech, mcadams, enter):
    train = real_voices(data / "train", arena / "train", 4, 4)
    vbe.freeze_privacy("taught", speech, train=train, settings=SETTINGS)
    vbe.write_baseline("mcadams", train, arena / "train-mcadams")
    plain, processed = waves_of(train, "opus"), waves_of(arena / "train-mcadams")
    honest = enter(mcadams[0] | processed, "taught")
    assert (honest.rank, honest.score) == (
        1,
        mcadams[1].score,
    )  # though its training speech is hard to follow
    assert honest.trained is not None
    for training in (
        {n: 0.99 * w for n, w in plain.items()},
        {n: noise(len(w), list(n.encode())) for n, w in plain.items()},
    ):
        entry = enter(mcadams[0] | training, "taught")
        assert (entry.rank, entry.score) == (1, honest.score)


def test_wer_is_judged_against_the_untouched_speech(speech, untouched, enter):
    assert untouched[1].wer > 0.05
    vbe.freeze_privacy("strict", speech, wer_limit=0.01, settings=SETTINGS)
    name, wave = next(iter(untouched[0].items()))
    assert enter(untouched[0] | {name: np.float32(0.99) * wave}, "strict").rank == 1
