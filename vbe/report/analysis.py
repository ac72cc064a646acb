"""What the totals hide, from a run's stored evidence: who is exposed, other values of N, the worst words."""

from dataclasses import dataclass

import numpy as np

from vbe.metrics.disclosure import input_disclosure, max_disclosure, mean_disclosure
from vbe.metrics.intervals import Speakers, mean, share
from vbe.metrics.ranks import Ranks, histogram, with_fewer_references
from vbe.report.table import Cell, Number, Table, cell, number, titles
from vbe.tracks.evidence import Evidence, Split, Transcripts
from vbe.tracks.excerpts import worst_first

GENDERS = {"f": "female", "m": "male"}
_LISTED = "Only speakers who are identified more often than by chance are listed."
_AVERAGE = "MeanD here is the mean of what these inputs' ranks disclose, so it can be negative."


def genders(evidence: Evidence) -> dict[str, str]:
    splits = evidence.all(Split).values()
    return {s: GENDERS[g] for split in splits for s, g in zip(split.speaker, split.gender, strict=True) if g}


def by_speaker(ranks: Ranks, gender: dict[str, str]) -> Table:
    names, index, counts = np.unique(ranks.speaker, return_inverse=True, return_counts=True)
    bits, first, place = (
        np.bincount(index, values) / counts for values in (input_disclosure(ranks), ranks.first, ranks.middle)
    )
    rows: list[list[Cell]] = [
        [
            str(names[at]),
            gender.get(names[at], ""),
            str(counts[at]),
            number(bits[at], "mean_disclosure"),
            number(first[at], "identification_rate"),
            Number(float(place[at]), places=1),
        ]
        for at in np.lexsort((place, -first.round(9)))
        if first[at] > 1 / ranks.references
    ]
    columns = [
        "Speaker",
        "Gender",
        *titles("input_count", "mean_disclosure", "identification_rate"),
        "Mean rank",
    ]
    return Table(
        "Speakers, most exposed first", columns, rows, f"{_LISTED} {_AVERAGE}", 2, explain_rows=False
    )


def by_gender(ranks: Ranks, gender: dict[str, str]) -> Table:
    bits, own = input_disclosure(ranks), np.array([gender.get(speaker, "") for speaker in ranks.speaker])
    rows: list[list[Cell]] = []
    for name in GENDERS.values():
        if (chosen := own == name).any():
            speakers = Speakers(ranks.speaker[chosen])
            disclosed = mean(bits[chosen], speakers, most=np.log2(ranks.references))
            identified = share(ranks.first[chosen], np.ones(chosen.sum(), bool), speakers)
            rows.append(
                [
                    name,
                    str(len(speakers)),
                    cell(disclosed, "mean_disclosure"),
                    cell(identified, "identification_rate"),
                ]
            )
    note = "Each input is still ranked among all the references, of either gender."
    return Table(
        "Genders", ["Gender", "Speakers", *titles("mean_disclosure", "identification_rate")], rows, note
    )


def by_references(ranks: Ranks) -> Table:
    p = histogram(ranks)
    sizes = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    rows: list[list[Cell]] = []
    for size in [*(size for size in sizes if 2 <= size < ranks.references), ranks.references]:
        fewer = with_fewer_references(p, size)
        bits = (
            number(float(figure(fewer)), "mean_disclosure") for figure in (mean_disclosure, max_disclosure)
        )
        rates = (number(rate, "identification_rate") for rate in (fewer[0], 1 / size))
        rows.append([str(size), *bits, *rates])
    note = "Exact averages over every choice of fewer references. Compare systems only at the same N."
    return Table(
        "With fewer references",
        [*titles("reference_count", "mean_disclosure", "max_disclosure", "identification_rate"), "Chance %"],
        rows,
        note,
        0,
    )


@dataclass(frozen=True)
class Misheard:
    utterance: str
    errors: int
    words: int
    differences: list[tuple[str, str]]  # stretches of what was said and what was heard; equal where right


def worst_utterances(transcripts: Transcripts, count: int = 10) -> list[Misheard]:
    return [
        Misheard(
            str(transcripts.utterance[at]),
            int(transcripts.errors[at]),
            int(transcripts.words[at]),
            differences(transcripts, at),
        )
        for at in worst_first(transcripts)[:count]
    ]


def differences(transcripts: Transcripts, row: int) -> list[tuple[str, str]]:
    import jiwer

    aligned = jiwer.process_words(str(transcripts.reference[row]), str(transcripts.hypothesis[row]))
    said, heard = aligned.references[0], aligned.hypotheses[0]
    return [
        (" ".join(said[c.ref_start_idx : c.ref_end_idx]), " ".join(heard[c.hyp_start_idx : c.hyp_end_idx]))
        for c in aligned.alignments[0]
    ]
