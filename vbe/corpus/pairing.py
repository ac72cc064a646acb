"""Gives the versions of the same speech the same ids, speakers, transcripts and other labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vbe.corpus.discovery.labels import Labels, Trust, by_pattern, settle, unclear
from vbe.corpus.discovery.search import Found
from vbe.corpus.matching import match_keys, told
from vbe.corpus.names import Trail, trail_of
from vbe.corpus.source import relative
from vbe.corpus.speech import Corpus, LeftOut, Utterance
from vbe.errors import InputError


def pair(versions: Mapping[str, Found], speakers: str | None, known: Mapping[str, str]) -> dict[str, Corpus]:
    """The utterances that every version has and whose speaker is known. Ids follow `known`, or the first."""
    corpora = _with_shared_ids({name: found.corpus for name, found in versions.items()}, known)
    renamed = [replace(versions[name], corpus=corpus) for name, corpus in corpora.items()]
    if not set.intersection(*({u.id for u in corpus.utterances} for corpus in corpora.values())):
        examples = " and ".join(f"{f.name} has {f.corpus.utterances[0].id}" for f in renamed)
        raise InputError(f"No utterance is in every version ({examples}); give the files the same names.")
    labels = speaker_labels(renamed, speakers, known)
    corpora = keep_shared(corpora, "no partner in")
    first = renamed[0].corpus
    paired = next(iter(corpora.values())).utterances
    nameless = [utterance for utterance in paired if utterance.id not in labels]
    if len(nameless) == len(paired) or (not known and len(nameless) * 2 > len(paired)):
        doubt = f"'{speakers}' does not match it" if speakers else renamed[0].doubt or "nothing states it"
        raise unclear(renamed[0].name, _pattern_name(nameless[0], first), doubt)

    everyone = [utterance for found in reversed(renamed) for utterance in found.corpus.utterances]
    texts = {u.id: u.text for u in everyone if u.text is not None}
    recordings = {u.id: u.recording for u in everyone if u.recording}
    emotions = {u.id: u.emotion for u in everyone if u.emotion}
    languages = {u.id: u.language for u in everyone if u.language}
    genders = _genders([found.corpus for found in renamed], labels)
    for name, corpus in corpora.items():
        corpus = leave_out(
            corpus, {u: "its speaker is not given" for u in corpus.utterances if u.id not in labels}
        )
        utterances = tuple(
            replace(
                u,
                speaker=labels[u.id],
                text=texts.get(u.id),
                recording=recordings.get(u.id, ""),
                emotion=emotions.get(u.id),
                language=languages.get(u.id),
            )
            for u in corpus.utterances
        )
        corpora[name] = replace(corpus, utterances=utterances, genders=genders)
    return corpora


def speaker_labels(
    versions: Sequence[Found], pattern: str | None, known: Mapping[str, str]
) -> dict[str, str]:
    claims = []
    for found in versions:
        utterances = found.corpus.utterances
        if pattern:
            names = {u.id: _pattern_name(u, found.corpus) for u in utterances}
            claims.append(by_pattern(pattern, names, found.name))
        else:
            claims.append(Labels(found.name, found.trust, {u.id: u.speaker for u in utterances}))
    if pattern:  # one that is meant for ann/1.wav also finds "wav" in a partner's wav/1.wav
        claims = [claim for claim in claims if len(set(claim.speakers.values())) > 1] or claims
    return settle([Labels("the lists", Trust.KNOWN, known), *claims])


def keep_shared(corpora: Mapping[str, Corpus], reason: str) -> dict[str, Corpus]:
    """Leave out each utterance that some version lacks. The reason is followed by that version's name."""
    ids = {name: {utterance.id for utterance in corpus.utterances} for name, corpus in corpora.items()}

    def unpaired(corpus: Corpus) -> dict[Utterance, str]:
        lacking = ((u, [name for name in ids if u.id not in ids[name]]) for u in corpus.utterances)
        return {utterance: f"{reason} {' or '.join(names)}" for utterance, names in lacking if names}

    return {name: leave_out(corpus, unpaired(corpus)) for name, corpus in corpora.items()}


def leave_out(corpus: Corpus, reasons: Mapping[Utterance, str]) -> Corpus:
    if not reasons:
        return corpus
    named = [LeftOut(file_name(utterance, corpus), reason) for utterance, reason in reasons.items()]
    kept = tuple(utterance for utterance in corpus.utterances if utterance not in reasons)
    return replace(corpus, utterances=kept, left_out=(*corpus.left_out, *named))


def file_name(utterance: Utterance, corpus: Corpus) -> str:
    inside = utterance.path.is_relative_to(corpus.root)
    name = relative(utterance.path, corpus.root if inside else utterance.path.parent)
    return f"{utterance.id} in {name}" if utterance.span else name


def _with_shared_ids(corpora: Mapping[str, Corpus], known: Mapping[str, str]) -> dict[str, Corpus]:
    listed = {name: trail_of(name) for name in known}
    keys = match_keys([listed, *({u.id: _trail(u) for u in c.utterances} for c in corpora.values())])
    if not set.intersection(*(set(one.values()) for one in keys[1:])):  # a list's ids may be its own
        keys = match_keys([listed, *map(_file_trails, corpora.values())])
    ids: dict[Trail, str] = {}
    used: set[str] = set()
    for version in keys:
        for name, key in sorted(version.items()):
            if key not in ids:
                # Another utterance may have this id in an earlier version: alice/1 there, and bob/1 here.
                ids[key] = "/".join(("", *key)) if name in used else name
                used.add(ids[key])
    renamed = {}
    for (name, corpus), version in zip(corpora.items(), keys[1:], strict=True):
        utterances = (replace(u, id=ids[version[u.id]]) for u in corpus.utterances)
        notes = (*corpus.notes, *told((own, ids[key]) for own, key in version.items()))
        renamed[name] = replace(corpus, utterances=tuple(sorted(utterances, key=lambda u: u.id)), notes=notes)
    return renamed


def _trail(utterance: Utterance) -> Trail:
    own, file = trail_of(utterance.id), trail_of(utterance.path)
    return file if file[-len(own) :] == own else own


def _file_trails(corpus: Corpus) -> dict[str, Trail]:
    whole = len({u.path for u in corpus.utterances}) == len(corpus.utterances)
    return {u.id: trail_of(u.path) if whole else _trail(u) for u in corpus.utterances}


def _pattern_name(utterance: Utterance, corpus: Corpus) -> str:
    return utterance.id if utterance.span else relative(utterance.path, corpus.root)


def _genders(corpora: Sequence[Corpus], labels: Mapping[str, str]) -> dict[str, str]:
    genders = {}
    for corpus in reversed(corpora):
        for utterance in corpus.utterances:
            speaker = labels.get(utterance.id, "")
            if speaker and (gender := corpus.genders.get(speaker) or corpus.genders.get(utterance.speaker)):
                genders[speaker] = gender
    return genders
