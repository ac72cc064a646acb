"""One system's runs on a VoicePrivacy folder, in the order of the challenge's own summary."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from vbe.metrics.row import Metric
from vbe.report.table import INTERVALS, Cell, Table, cell, titles
from vbe.store.records import Run
from vbe.tracks.strongest import POOLED, WORDS, strongest

_ATTACKS = ("lazy-informed", "reference-informed", "semi-informed")
_OFFICIAL = (
    "Only the lists are the challenge's. Each figure is by the model beside it, so it is not the official "
    "one unless that is the toolkit's own. The toolkit's EER is by an ECAPA (2024), or by WavLM-Large "
    "under an ECAPA (2026), trained on the system's output. Its WER is by its own wav2vec2 CTC model, or "
    "Whisper large-v3 in Track 2, and its UAR by its own wav2vec2 classifiers, or emotion2vec in Track 2. "
    "MeanD is not among its figures."
)


def challenge_table(runs: Sequence[Run]) -> Table:
    attacks = (partial(_verification, scenario=one) for one in _ATTACKS)
    blocks: list[Callable[[Run], Iterator[list[Cell]]]] = [_emotion, *attacks, _words, _disclosure]
    rows = [row for block in blocks for run in sorted(runs, key=_place) for row in block(run)]
    rows = list({tuple(row[:4]): row for row in rows}.values())  # the languages share one emotion set
    columns = ["Figure", "Dataset", "Split", "Gender", "Model", "Original", "Anonymised"]
    note = f"Each EER is the lowest of its scenario's attackers. {INTERVALS} {_OFFICIAL}"
    return Table("VoicePrivacy summary", columns, rows, note, 5)


def _place(run: Run) -> tuple[str, str]:
    return run.provenance["challenge"]["dataset"], run.provenance["challenge"]["partition"]


def _utility(run: Run, metric: str, dataset: str) -> Iterator[list[Cell]]:
    found = {m.scenario: m for m in run.metrics if m.metric == metric}
    if "anonymised" in found:
        name = found["anonymised"].feature
        model = run.provenance["models"][name]["source"] if name in ("whisper", "emotion") else name
        fitted = ", fitted here" if metric == "uar" and not run.provenance["settings"]["emotion"] else ""
        figures = (cell(found.get(version), metric) for version in ("original", "anonymised"))
        yield [*titles(metric), dataset, _place(run)[1], "", model + fitted, *figures]


def _emotion(run: Run) -> Iterator[list[Cell]]:
    own = run.provenance.get("utility", {}).get("emotion", {}).get("set", "").rpartition("_")[0]
    return _utility(run, "uar", own or _place(run)[0])


def _words(run: Run) -> Iterator[list[Cell]]:
    return _utility(run, "trial_wer", _place(run)[0])


def _verification(run: Run, scenario: str) -> Iterator[list[Cell]]:
    rates = [m for m in run.metrics if m.metric == "eer" and m.value is not None and m.feature != WORDS]

    def lowest(scenario: str, subset: str) -> Metric | None:
        rivals = (m for m in rates if (m.scenario, m.subset) == (scenario, subset))
        return min(rivals, key=lambda m: m.value or 0, default=None)

    for subset in sorted({m.subset for m in rates} - {"all", POOLED}):
        if best := lowest(scenario, subset):
            figures = cell(lowest("original", subset), "eer"), cell(best, "eer")
            yield [
                f"EER %, {scenario}",
                *_place(run),
                re.sub(r".*_trials_?", "", subset),
                best.feature,
                *figures,
            ]


def _disclosure(run: Run) -> Iterator[list[Cell]]:
    if best := strongest(run.metrics):
        untouched = strongest([m for m in run.metrics if m.scenario == "original"])
        figures = (cell(one, "mean_disclosure") for one in (untouched, best))
        yield [*titles("mean_disclosure"), *_place(run), "", f"{best.feature}, {best.scenario}", *figures]
