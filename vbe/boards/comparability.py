"""A later release, another machine or an edited file must not move an entry against those on the board."""

import numpy as np

from vbe.boards.benchmarks import Benchmark
from vbe.db import boards as queries
from vbe.errors import VbeError
from vbe.store.database import reading
from vbe.store.runs import get_evidence, get_run
from vbe.tracks.evidence import Evidence, Quality, Transcripts, Vectors
from vbe.tracks.outcome import Outcome

# How far the results for the benchmark's own speech may move. That of vectors is a share of their variance.
_VECTORS, _WER, _MOS = 0.02, 0.003, 0.02
_REMEDY = "The host must freeze a new benchmark."


def not_comparable(frozen: Benchmark, outcome: Outcome) -> str | None:
    models = outcome.provenance["models"]
    if outcome.provenance["split"]["fingerprint"] != frozen.split:
        raise VbeError(f"The benchmark's files no longer give its frozen split. {_REMEDY}")
    for name, card in frozen.models.items():
        same = [models.get(name, {}).get(field) == card[field] for field in ("revision", "recipe")]
        if name == "nisqa" and same == [True, False]:  # MOS decides no rank
            outcome.warn(
                "MOS is predicted in another way than when this board opened, so older entries' differ."
            )
        elif not all(same):
            return f"The model {name} has changed since the benchmark was frozen. {_REMEDY}"
    with reading() as connection:
        entered = queries.all_entries(connection, frozen.name)
    ranked = [one.run_id for one in entered if one.refusal is None and one.edition == frozen.edition]
    # The revision of the host's own code does not cover the files that it reads.
    own = any(card["recipe"] == "own" for card in models.values())
    if not ranked or (not own and get_run(ranked[0]).provenance["models"] == models):
        return None
    source = "original" if frozen.track == "privacy" else "clean"
    moved = _moved(get_evidence(ranked[0]), outcome.evidence, source)
    if moved and get_run(ranked[0]).provenance["models"][moved]["recipe"] == models[moved]["recipe"]:
        return (
            f"The model {moved} gives other results for the benchmark's own speech than when it scored the "
            f"board, so its inference engine or its files have changed. {_REMEDY}"
        )
    return None


def _moved(then: Evidence, now: Evidence, version: str) -> str | None:
    for key, first in then.all(Vectors).items():
        if key[1] == version and (second := now.all(Vectors).get(key)):
            old, new = (one.of(np.intersect1d(first.utterance, second.utterance)) for one in (first, second))
            if old.shape != new.shape or np.square(old - new).mean() > _VECTORS * old.var(axis=0).mean():
                return key[0]
    if heard := then.all(Transcripts).get((version,)):
        gained = now.get(Transcripts, version).errors.sum() - heard.errors.sum()
        if abs(gained) > max(_WER * heard.words.sum(), 1):
            return heard.model
    rated = then.all(Quality).get((version,))
    return "nisqa" if rated and abs(now.get(Quality, version).mos.mean() - rated.mos.mean()) > _MOS else None
