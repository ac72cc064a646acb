"""Which ids mean the same utterance in several versions of the speech."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product

from vbe.corpus.names import Trail, depth_of, sentence_of, trail_of
from vbe.errors import InputError

Affixes = tuple[str, str]  # a prefix and a suffix

_WORD_EDGE = re.compile(r"^|$|(?<=[\W_])|(?=[\W_])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
_VERSION = re.compile(
    r"[\W_]*(orig(inal)?|anon(ymi[sz]ed|ymous)?|clean|raw|gt|ref(erence)?|src|source|in(put)?|out(put)?"
    r"|protected|purified)[\W_]*"
)


def match_keys(versions: Sequence[Mapping[str, Trail]]) -> list[dict[str, Trail]]:
    """For each version's ids, keys that are equal just where two versions hold the same utterance.

    The keys are chosen for all versions at once, because an id depends on which other files lie beside it.
    """
    groups: dict[str, list[dict[str, Trail]]] = defaultdict(lambda: [{} for _ in versions])
    for index, version in enumerate(_unflattened(_folded(versions))):
        spelling = _respelled({sentence_of(trail[-1]) for trail in version.values()}, groups.keys())
        for name, (*folders, last) in version.items():
            last = spelling.get(either_microphone := sentence_of(last), either_microphone)
            groups[last][index][name] = (*folders, last)
    keys: list[dict[str, Trail]] = [{} for _ in versions]
    for group in groups.values():
        in_every_id = min(name.count("/") + 1 for version in group for name in version)
        depth = max(in_every_id, *(depth_of(list(version.values())) for version in group))
        for version, found in zip(group, keys, strict=True):
            found.update({name: trail[-depth:] for name, trail in version.items()})
    return keys


def partners(names: Iterable[str], among: Iterable[str]) -> dict[str, str]:
    """The one id or path of `among` that each name means, whatever its extension and the folders above it."""
    # The ids are numbers here, so that whole paths do not have to match.
    sides = list(names), list(among)
    wanted, held = match_keys([{str(i): trail_of(name) for i, name in enumerate(side)} for side in sides])
    counts = Counter(held.values())
    by_key = {key: sides[1][int(i)] for i, key in held.items() if counts[key] == 1}
    return {sides[0][int(i)]: by_key[key] for i, key in wanted.items() if key in by_key}


def renamed(ids: Collection[str], like: Collection[str]) -> dict[str, str]:
    """The id of `like` for each of `ids` that is another spelling of it."""
    same = set(ids) & set(like)
    if len(same) in (len(ids), len(like)):
        return {}
    theirs, own = match_keys([{name: trail_of(name) for name in side} for side in (like, ids)])
    counts = Counter([*theirs.values(), *own.values()])
    by_key = {key: name for name, key in theirs.items() if counts[key] == 2 and name not in same}
    return {name: by_key[key] for name, key in own.items() if key in by_key and name not in same}


def told(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """A sentence on the pairs whose names are not the same, if there are any."""
    unlike = [pair for pair in pairs if len({sentence_of(trail_of(name)[-1]) for name in pair}) > 1]
    example = " with ".join(min(unlike, default=()))
    return [f"{len(unlike)} names were paired though they differ, such as {example}."] if unlike else []


def _folded(versions: Sequence[Mapping[str, Trail]]) -> Sequence[Mapping[str, Trail]]:
    """In lower case, unless some version tells utterances apart by case."""
    folded = [{name: tuple(map(str.casefold, trail)) for name, trail in one.items()} for one in versions]
    kept = (len(set(a.values())) == len(set(b.values())) for a, b in zip(versions, folded, strict=True))
    return folded if all(kept) else versions


def _unflattened(versions: Sequence[Mapping[str, Trail]]) -> Sequence[Mapping[str, Trail]]:
    """With ann_1 as ann/1, where the versions have no name in common otherwise."""
    names = [{trail[-1] for trail in version.values()} for version in versions if version]
    if len(names) < 2 or set.intersection(*names):
        return versions
    ends = {trail[-n:] for one in versions for trail in one.values() for n in (2, 3) if len(trail) >= n}
    joined = {mark.join(end): end for end in sorted(ends) for mark in ("_", "-", "--")}
    return [{name: joined.get(trail[-1], trail) for name, trail in one.items()} for one in versions]


def _respelled(names: Collection[str], like: Collection[str]) -> dict[str, str]:
    """Pairs the names that have no equal, by passing over what one side's all begin or end with."""
    own, theirs = ([one for one in a if one not in b] for a, b in ((names, like), (like, names)))
    if not own or not theirs:
        return {}
    readings = []
    for here, there in product(_affixes(own), _affixes(theirs)):
        # Cut on both sides, ann_1 would pair with bo_1. So one cut has to name a version, as in x_orig.
        ends = [tuple(map(bool, cut)) for cut in (here, there)]
        versioned = ends[0] == ends[1] and any(_VERSION.fullmatch("".join(cut)) for cut in (here, there))
        if versioned or any(here) != any(there):
            ours, targets = _without(own, here), _without(theirs, there)
            readings.append({name: targets[core] for core, name in ours.items() if core in targets})
    best = max(readings, key=len, default={})
    if len(best) < 2 and len(own) < len(names):  # one stray file beside others that pair is no pattern
        return {}
    if rival := next((one for one in readings if len(one) == len(best) and one != best), None):
        a, b = (" with ".join(min(x.items() - y.items())) for x, y in ((best, rival), (rival, best)))
        raise InputError(f"The names pair in two ways ({a}, or {b}); give the files the same names.")
    return best


def _affixes(names: Sequence[str]) -> list[Affixes]:
    """The whole words that nine names in ten begin with and end with, each perhaps empty."""
    middle = sorted(names)[len(names) // 2]
    edges = sorted({edge.start() for edge in _WORD_EDGE.finditer(middle)})
    most = 0.9 * len(names)
    starts = [middle[:at] for at in edges[:8] if sum(n.startswith(middle[:at]) for n in names) >= most]
    ends = [middle[at:] for at in edges[-12:] if sum(n.endswith(middle[at:]) for n in names) >= most]
    return [(start, end) for start, end in product(starts, ends) if len(start + end) < len(middle)]


def _without(names: Sequence[str], affixes: Affixes) -> dict[str, str]:
    start, end = affixes
    fitting = (name for name in names if name.startswith(start) and name.endswith(end))
    return {name[len(start) : len(name) - len(end)]: name for name in fitting}
