"""The figures by which an entry stands on its board."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from vbe.boards.benchmarks import Benchmark
from vbe.boards.impostors import net_restoration
from vbe.boards.recordings import treated_by_recording
from vbe.db import runs as queries
from vbe.metrics.intervals import Estimate
from vbe.metrics.ranks import Ranks
from vbe.tracks.evidence import KINDS, Evidence, Learnt
from vbe.tracks.measure import completed, measure
from vbe.tracks.outcome import Figures, Key, Outcome, rows
from vbe.tracks.scenarios import splits
from vbe.tracks.strongest import LEAK_P, POOLED, leak_p, strongest


@dataclass(frozen=True)
class Standing:
    score: Estimate
    attacker: str = ""
    floor: float | None = None
    identified: float | None = None
    trained: float | None = None
    leaks: bool = False  # whether it discloses more than chance could explain

    def enter(
        self, connection: sa.Connection, run_id: int, frozen: Benchmark, outcome: Outcome, refusal: str | None
    ) -> None:
        """Put a run on the board. `outcome` gives its utility and its warnings."""
        score, (pack, entered) = self.score, frozen.versions
        lost = {key.metric: found.value for key, found in outcome.figures.items() if key.scenario == entered}
        audio = outcome.provenance["data"]
        entry = {key: value for key, value in vars(self).items() if key not in ("score", "leaks")} | {
            "benchmark": frozen.name,
            "edition": frozen.edition,
            "refusal": refusal
            or (None if score.value is not None else "The protection blocked no utterance."),
            "reference": audio[pack]["fingerprint"] == audio[entered]["fingerprint"],
            "warnings": outcome.warnings,
            "score": score.value,
            "low": score.low,
            "high": score.high,
            "wer": lost.get("wer"),
            "mos": lost.get("mos"),
        }
        draws = b"" if score.resamples is None else score.resamples.astype("<f4").tobytes()
        queries.insert_entry(connection, run_id, entry, score.speakers, draws)


def standing(outcome: Outcome) -> Standing:
    """It may add a warning to the outcome."""
    figures, trained = outcome.figures, None
    if outcome.track == "purification":
        plain, net = figures[Key("mean", "purified", "all", "arr")], net_restoration(outcome.evidence)
        if (plain.value or 0) - (net.value or 0) > 1e-9:
            outcome.warn(
                f"It passes as other speakers more often than clean speech does, so its ARR of "
                f"{plain.value:.1%} counts as {net.value:.1%} on the board."
            )
        return Standing(net)
    if "training" in outcome.provenance["data"]:
        # The rank rests on no training speech, since an entrant could always make that a little less useful.
        trained = figures[_strongest(figures, "all")].value
        figures = _untrained(outcome.evidence)
    keys = [_strongest(figures, "all")]
    if POOLED in splits(outcome.evidence) and treated_by_recording(outcome.evidence):
        keys.append(_strongest(figures, POOLED))
        outcome.warn(
            "It treats one speaker's recordings differently, so the attacker's references may come from the "
            "same recording as its inputs. Process each file without regard to its name."
        )
    key = max(keys, key=lambda one: figures[one].value or 0)
    floor, identified = (
        figures[key._replace(metric=metric)].value
        for metric in ("mean_disclosure_floor", "identification_rate")
    )
    attacker = ", ".join(key[: 3 if key.subset == POOLED else 2])
    leaks = (leak_p(rows(figures)) or 1) <= LEAK_P or (figures[key].low or 0) > (floor or 0)
    return Standing(figures[key], attacker, floor, identified, trained, leaks)


def _untrained(evidence: Evidence) -> Figures:
    """Ranked afresh, without the attackers who learnt from training speech."""
    kept = Evidence()
    for kind in KINDS.values():
        records: dict[tuple[str, ...], object] = evidence.all(kind)
        for key, record in records.items():
            if kind is not Ranks and not (kind is Learnt and key[1] in ("semi-informed", "other-trained")):
                kept.add(record, *key)
    return measure("privacy", completed("privacy", kept))


def _strongest(figures: Figures, subset: str) -> Key:
    best = strongest([replace(row, subset="all") for row in rows(figures) if row.subset == subset])
    assert best
    return Key(best.feature, best.scenario, subset, best.metric)
