"""Uses of association other than answering: a story, a bridge between two cues, the experts on one, and one step."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import prod

import numpy as np

from evocant.analysis import keys
from evocant.analysis.entries import NO_TIME
from evocant.model import Hit, NotFoundError, Recall, checks, limits
from evocant.model.results import Result
from evocant.recall import evidence
from evocant.recall.activation import Activated, Arrival, Outcome, Situation, Strategy
from evocant.recall.cue import Cue, abridged
from evocant.recall.evidence import excerpts
from evocant.recall.frontier import Frontier
from evocant.recall.guided import Guided
from evocant.recall.match import Match
from evocant.recall.options import Options
from evocant.recall.recaller import Recaller, supported
from evocant.recall.state.affinities import Affinities, Tie
from evocant.recall.strategies import seeding
from evocant.recall.strategies.cascade import Cascade
from evocant.recall.support import ENOUGH

# A story runs to causes and to consequences alike. A bridge needs the faint far ends, where two spreads meet.
_STORY = Cascade(direction="both", hops=4, decay=0.85)
_BRIDGE = Cascade(direction="both", hops=4, decay=0.85, threshold=0.005)
_EXPERTS = Cascade(hops=1, starts=50, focus=3.0, threshold=0.05)
_SPREAD, _EVOKING, _STRONG = 256, 4, 0.3  # how many memories are kept, and how many strong ones add their affinities
_WALKED = 12
_IN_STORY, _REACHED, _END = 0.1, 0.01, 0.5
_EVIDENCE, _ONE_MEMORY = 5, 0.6  # hits shown for an expert, and the most that one of them can say
_UNSTEERED = 0.2
UNBRIDGED = "No memory is reached from both cues."


@dataclass(frozen=True)
class Expert(Result):
    """`score` runs from 0 to 1, and grows with each memory of the author's that the cue evokes."""

    author: str
    score: float
    evidence: tuple[Hit, ...]


def story(recaller: Recaller, cue: str, options: Options) -> Recall:
    """Undated memories come last. Turns that share a time keep the order in which they were said."""
    started, situation = time.perf_counter(), recaller.situation(cue, _preferring(_STORY, options))
    outcome = _spread(situation)
    ranked = [each for each in outcome.ranked if each.activation >= _IN_STORY or options.min_activation is not None]
    result = _timed(evidence.graph(situation, outcome._replace(ranked=ranked), supported(situation)), started)
    entries = situation.view.entries[situation.view.find([hit.id for hit in result.hits])]
    at, thread = entries["at"], entries["thread"]
    order = np.lexsort((entries["order"] * (thread != 0), thread, at, at == NO_TIME))
    return replace(result, hits=tuple(result.hits[place] for place in order))


def bridge(recaller: Recaller, a: str, b: str, options: Options) -> Recall:
    """Each cue may be a memory's id. A hit's terms, `first` and `second`, are the shares that it owes to each."""
    cues = [abridged(checks.text("cue", cue, limits.CUE_CHARACTERS)) for cue in (a, b)]
    started, both = time.perf_counter(), recaller.situation(" / ".join(cues), _preferring(_BRIDGE, options))
    sides = [_side(recaller, both, cue) for cue in cues]
    first, second = map(_spread, sides)
    met = sorted(_meetings(both, [*first.ranked], [*second.ranked]), key=lambda each: -each.activation)
    costs = first.candidates + second.candidates, first.edges + second.edges, max(first.hops, second.hops)
    outcome = Outcome(met, *costs, tuple(dict.fromkeys(first.truncated + second.truncated)))
    result = evidence.graph(both, outcome, min(map(supported, sides)))
    unbridged = result.abstained and not met and result.support >= ENOUGH
    return _timed(replace(result, reason=UNBRIDGED) if unbridged else result, started)


def experts(recaller: Recaller, cue: str, options: Options) -> list[Expert]:
    """At most `limit` authors, the strongest first. Spellings of a name that differ only in case are one author."""
    wide = replace(_preferring(_EXPERTS, options), limit=min(max(64, 8 * options.limit), limits.HITS))
    written: dict[str, list[Hit]] = {}
    for hit in recaller.recall(cue, wide).hits:
        if hit.memory.author and hit.activation > 0:
            written.setdefault(hit.memory.author.casefold(), []).append(hit)
    found = []
    for hits in written.values():
        # Each further memory counts for less, so that sheer volume does not make an expert.
        score = 1 - prod(1 - _ONE_MEMORY * hit.activation / rank for rank, hit in enumerate(hits, 1))
        found.append(Expert(hits[0].memory.author or "", score, tuple(hits[:_EVIDENCE])))
    return sorted(found, key=lambda expert: (-expert.score, expert.author))[: options.limit]


def explore(recaller: Recaller, id: str, cue: str | None, options: Options) -> list[Hit]:
    """Each hit's path is the one step to it. Its terms are the kinds of tie that it has with the memory."""
    memory = recaller.data.get(id, options.as_of)
    room = replace(options, limit=min(options.limit + 1, limits.HITS), min_activation=options.min_activation or 1e-6)
    situation = memory and recaller.situation(abridged(memory.text) if cue is None else cue, room)
    if not situation or (first := int(situation.view.whole.find([id])[0])) < 0:
        raise NotFoundError(f"There is no memory {checks.shown(id)}. Use an id from a recall's hits.")
    origin = first if cue is None else excerpts.best(situation.match, first)
    start, reached = Activated(origin, 1.0, {}, (Arrival(origin, "seed"),)), dict[int, Activated]()
    _extend(situation, reached, start, [*_stated_ties(situation, origin), *Affinities(situation).of(origin)])
    ranked = list(reached.values())
    if cue is not None and ranked:
        relevance = seeding.relevance(situation.match, np.array([each.position for each in ranked], np.int64))
        ranked = [
            _scaled(each, _UNSTEERED + (1 - _UNSTEERED) * r) for each, r in zip(ranked, relevance.tolist(), strict=True)
        ]
    ranked.sort(key=lambda each: -each.activation)
    hits = evidence.graph(situation, Outcome([start, *ranked], len(ranked)), 1.0).hits
    return [hit for hit in hits if id not in (hit.id, *hit.copies)][: options.limit]


def _preferring(strategy: Strategy, options: Options) -> Options:
    """`guided` looks for one answer and stops, so it gives way. A caller's other choice stands."""
    return replace(options, strategy=strategy) if options.strategy == Options.strategy else options


def _timed(result: Recall, started: float) -> Recall:
    return replace(result, cost=replace(result.cost, milliseconds=1000 * (time.perf_counter() - started)))


def _side(recaller: Recaller, both: Situation, cue: str) -> Situation:
    """One cue of a bridge, against the same view as the other."""
    view, options = both.view, both.options
    if view.find([cue])[0] >= 0:
        return replace(both, options=replace(options, strategy=replace(options.strategy, seeds=(cue,))))
    return replace(both, match=Match.of(view, Cue.read(cue, both.now, recaller.embed(view, cue))))


def _meetings(both: Situation, first: list[Activated], second: list[Activated]) -> Iterator[Activated]:
    """What two spreads share, by the harmonic mean. One cue's own best match is an end of the bridge, not its span."""
    copies = both.view.entries["copy"]
    far = {int(copies[each.position]): each for each in second}
    for one in first:
        two = far.get(int(copies[one.position]))
        if two and min(one.activation, two.activation) >= _REACHED:
            total = one.activation + two.activation
            is_end = (one is first[0] or two is second[0]) and len(one.path) + len(two.path) > 2
            mean = 2 * one.activation * two.activation / total * (_END if is_end else 1)
            terms = {"first": mean * one.activation / total, "second": mean * two.activation / total}
            yield one._replace(activation=mean, terms=terms)


def _spread(situation: Situation) -> Outcome:
    """What the strategy activates, and one step further by affinity from the strongest of that."""
    strategy, copies = situation.options.strategy, situation.view.entries["copy"]
    outcome, affinities, reached = strategy.activate(situation), Affinities(situation), dict[int, Activated]()
    ranked = list(islice(outcome.ranked, max(_SPREAD, situation.options.limit)))
    if replace(strategy, seeds=None) in (_STORY, _BRIDGE):  # the walk finds causes that no name or link leads to
        ranked += islice(Guided(strategy.seeds).activate(situation).ranked, _WALKED)
    for each in sorted(ranked, key=lambda each: -each.activation):
        reached.setdefault(int(copies[each.position]), each)
    for each in list(reached.values())[:_EVOKING]:
        if each.activation >= _STRONG:
            _extend(situation, reached, each, affinities.of(each.position))
    return outcome._replace(ranked=sorted(reached.values(), key=lambda each: -each.activation))


def _extend(situation: Situation, reached: dict[int, Activated], origin: Activated, ties: Iterable[Tie]) -> None:
    """Add what one memory sends along its ties, combined as independent chances. The strongest gives the path."""
    copies = situation.view.entries["copy"]
    behind = {int(copies[step.position]) for step in origin.path}
    for strength, arrival in sorted(ties, key=lambda tie: -tie[0]):
        copy, sent = int(copies[arrival.position]), origin.activation * min(strength, 1.0)
        if copy in behind or sent <= 0:
            continue
        known = reached.get(copy) or Activated(arrival.position, 0.0, {}, ())
        gain, path = sent * (1 - known.activation), (*origin.path, arrival) if sent > known.activation else known.path
        terms = {**known.terms, arrival.via: known.terms.get(arrival.via, 0.0) + gain}
        reached[copy] = Activated(path[-1].position, known.activation + gain, terms, path)


def _stated_ties(situation: Situation, origin: int) -> Iterator[Tie]:
    """Links, names and neighbouring turns, as a cascade weighs them, and the rare phrases that a walk would follow."""
    graph, start = _STORY.graph(situation), np.array([origin], np.int64)
    graph.open(nodes := graph.enter(start), np.ones(1))
    for tie in graph.ties_of(int(nodes[0])):
        yield float(tie["weight"]), graph.arrival(tie)
    width = _STORY.width
    frontier = Frontier(replace(situation, influences=()), seeds=0, width=width, room=width, start=start)
    frontier.reach(np.zeros((1, 1), np.int64))
    for position, (key, sentences, strength, *_) in zip(
        frontier.positions.tolist(), frontier.bonds(0).tolist(), strict=True
    ):
        if key & keys.KIND == keys.WORD:
            yield strength / 2, Arrival(position, "phrase", key=key, sentences=sentences)


def _scaled(activated: Activated, factor: float) -> Activated:
    terms = {name: value * factor for name, value in activated.terms.items()}
    return activated._replace(activation=activated.activation * factor, terms=terms)
