"""Ways in which a purification run could flatter a protection or a purifier."""

import numpy as np
import pytest
import soundfile
from matplotlib.figure import Figure

import vbe
from tests.made import voices
from vbe.metrics.arr import impostor_rate
from vbe.metrics.similarity import compare
from vbe.report.comparison import comparison_sections
from vbe.report.restoration import purifier_table, restoration_table
from vbe.report.restoration_plots import verification_plots
from vbe.report.sections import sections
from vbe.sample import SPEECH

DVECTOR = vbe.Settings(features="dvector", utility="none")
PURIFIED = np.linspace(0.5, 0.9, 40)
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def scored(tmp_path):
    """A run from scores: ten speakers of four utterances, the later ones restored better."""

    def run(threshold, protected=0.3, purified=PURIFIED, clean=None, name="scores"):
        columns = {"protected": protected, "purified": purified} | ({"clean": clean} if clean else {})
        rows = np.column_stack([np.broadcast_to(values, 40) for values in columns.values()])
        lines = [f"u{at:02},s{at // 4}," + ",".join(map(str, row)) for at, row in enumerate(rows)]
        (path := tmp_path / "scores.csv").write_text(
            "\n".join([f"utterance,speaker,{','.join(columns)}", *lines])
        )
        return vbe.evaluate_purification_scores(path, threshold, name=name)

    return run


def compared(*runs):
    """The table of purifiers, and the verdicts on ARR."""
    top, differences, *_ = comparison_sections(vbe.compare_runs([run.id for run in runs]))
    return top.tables[0], {row[-1] for row in differences.tables[0].rows if row[1] == "ARR %"}


def test_only_the_purifier_can_make_arr_higher(scored):
    first = scored(0.8)
    assert compared(first, scored(0.8, purified=PURIFIED + 0.2))[1] == {"restores more"}
    assert compared(first, scored(0.8, protected=0.4))[1] == {"not comparable: other protected speech"}
    table, verdicts = compared(first, scored(0.6))
    assert verdicts == {"not comparable: other threshold"}
    assert "threshold of 0.800" in table.note
    assert "threshold of 0.600" in table.note


def test_two_protections_of_the_same_audio_are_named_and_not_compared(tmp_path):
    clean, runs = voices(tmp_path / "clean", 2, 2), []
    for name, snr in ("quiet", 26), ("loud", 16):
        vbe.write_baseline("protect", clean, tmp_path / name, snr=snr)
        runs.append(
            vbe.evaluate_purification(
                clean, tmp_path / name, clean, enrol=SPEECH, threshold=0.8, settings=DVECTOR
            )
        )
    table, verdicts = compared(*runs)
    assert verdicts == {"not comparable: other protected speech"}
    assert f'In run {runs[0].id} (clean), the protection "quiet"' in table.note
    assert f'In run {runs[1].id} (clean), the protection "loud"' in table.note
    assert "imple" not in table.note


@pytest.mark.parametrize(
    ("threshold", "clean", "cause"), [(75, None, "between -1 and 1"), (0.95, 0.9, "0 of 40 clean utterances")]
)
def test_a_threshold_out_of_reach_is_refused(scored, threshold, clean, cause):
    with pytest.raises(vbe.InputError, match=cause):
        scored(threshold, clean=clean)
    assert vbe.list_runs()[1] == 0


def test_a_threshold_that_clean_audio_never_reaches_is_refused(tmp_path):
    clean = voices(tmp_path / "clean", 2, 2)
    with pytest.raises(vbe.InputError, match="0 of 4 clean utterances"):
        vbe.evaluate_purification(clean, clean, clean, enrol=SPEECH, threshold=0.999, settings=DVECTOR)


def test_a_doubtful_threshold_draws_a_warning_and_another_scale_does_not(scored):
    assert "add a column called clean" in scored(0.95).warnings[0]
    assert "only 20 of 40 clean" in scored(0.8, clean=[0.7, 0.9] * 20).warnings[0]
    assert scored(75, protected=30, purified=100 * PURIFIED, clean=90).warnings == []


def test_impostors_are_counted_among_the_other_speakers_trials():
    inputs = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 1, 0]])
    scores = compare(inputs, np.eye(3), np.array([0, 0, 0, 2]), "cosine")
    assert impostor_rate(scores, 0.7, np.array(list("aaac"))).value == (0 + 1 + 2 + 1) / 8


def test_a_purifier_that_gives_everyone_one_voice_is_found_out(tmp_path):
    clean, alike = voices(tmp_path / "clean", 3, 4), voices(tmp_path / "alike", 3, 4)
    voice = soundfile.read(SPEECH / "synthetic01/synthetic01_10.opus")[0]
    for at, file in enumerate(sorted(alike.glob("*/*.opus"))):
        file.unlink()
        soundfile.write(file.with_suffix(".wav"), voice[at:], 16000)
    honest, cheat = (
        vbe.evaluate_purification(clean, clean, purified, enrol=SPEECH, threshold=0.85, settings=DVECTOR)
        for purified in (clean, alike)
    )
    assert cheat.metric("dvector", "purified", "impostor_rate").value == pytest.approx(1 / 3)
    assert any("makes voices alike" in warning for warning in cheat.warnings)
    assert not any("makes voices alike" in warning for warning in honest.warnings)
    assert "33.3 (clean 0.0)" in restoration_table(cheat.metrics).rows[0]


def test_arr_comes_with_its_count(scored):
    row = purifier_table([scored(0.6, protected=[0.7] * 39 + [0.3])]).rows[0]
    assert row[1].startswith("100.0")
    assert row[2] == "1 of 1"


def test_the_page_shows_who_was_restored(scored):
    run = scored(0.84)
    [table] = next(s.tables for s in sections(run, vbe.get_evidence(run.id)) if s.title == "Who was restored")
    assert table.rows[:3] == [["s9", "4 of 4"], ["s8", "2 of 4"], ["s0", "0 of 4"]]


def test_both_plots_give_restored_one_colour_and_blocked_another(scored):
    colours = {"restored": set(), "blocked": set()}
    for plot in verification_plots(vbe.get_evidence(scored(0.7).id)):
        plot.draw(axes := Figure().add_subplot())
        for line in axes.lines:
            if (word := line.get_label().removeprefix("still ").split()[0]) in colours:
                colours[word].add(line.get_color())
    assert len(colours["restored"]) == len(colours["blocked"]) == 1
    assert colours["restored"] != colours["blocked"]
