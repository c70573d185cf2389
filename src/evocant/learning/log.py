"""The outcome log of one namespace, as one reader uses it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from evocant.index.view import View
from evocant.learning import credit
from evocant.learning.audit import Audit
from evocant.learning.results import Entry, Explanation, Learned
from evocant.model import Hit, InputError, Memory, NotFoundError, Recall, checks, limits
from evocant.recall.options import Options
from evocant.recall.recaller import Recaller
from evocant.recall.state import ledger, precedents, tracing
from evocant.recall.state.experience import Experience
from evocant.recall.state.lessons import LINK, OUTCOMES, TOGETHER, Lesson, Pruning, Rollback, meaning
from evocant.recall.state.options import HORIZON_DAYS
from evocant.store import Namespace

_TRACING = Options(limit=24, min_activation=0)  # the recall that looks for the routes to the marked memories
Ids = tuple[str, ...]
Marked = str | Hit | Memory | Iterable[str | Hit | Memory]
When = checks.When | None


class Learning:
    """`as_of` reads the log as it was then. `now` is the time to which adjustments are faded."""

    def __init__(self, data: Namespace, recaller: Recaller) -> None:
        self._data, self._recaller = data, recaller

    def feedback(
        self,
        cue: str | Recall,
        *,
        helpful: Marked = (),
        unhelpful: Marked = (),
        outcome: str = "confirmed",
    ) -> int:
        """Record an outcome, and return its entry's number. Given only a cue, recall it afresh to find the routes."""
        text = checks.text("cue", cue.cue if isinstance(cue, Recall) else cue, limits.CUE_CHARACTERS)
        good, bad = _ids("helpful", helpful), _ids("unhelpful", unhelpful)
        checks.choice("outcome", outcome, OUTCOMES)
        if not good and not bad:
            raise InputError("Feedback needs at least one memory id in helpful or unhelpful.")
        if both := set(good) & set(bad):
            raise InputError(f"{checks.shown(min(both))} is marked both helpful and unhelpful. Choose one.")
        view = self._recaller.view(Options())
        _require(view, (*good, *bad))
        lesson = credit.lesson(view, self._hits(cue, good, bad, view), good, bad, outcome)
        vector = precedents.packed(view.query(self._recaller.embed(view, text)))
        return self._data.log.append(lesson.written(), (*lesson.ids(), *self._evidence(view, lesson)), text, vector)

    def _hits(self, cue: str | Recall, helpful: Ids, unhelpful: Ids, view: View) -> tuple[Hit, ...]:
        """Earlier marks can make a helpful memory a seed, or hide an unhelpful one. The route that would lead to it
        without them is still the one to judge; of two hits for one memory, the later counts.
        """
        judged = cue if isinstance(cue, Recall) else self._recaller.recall(cue, _TRACING)
        lifted = {hit.id for hit in judged.hits if len(hit.path) == 1 and "utility" in hit.terms}.intersection(helpful)
        hidden = set(unhelpful).difference(id for hit in judged.hits for id in (hit.id, *hit.copies))
        if not lifted and not (hidden and view.has_links):
            return judged.hits
        untaught = self._recaller.recall(judged.cue, replace(_TRACING, learned=False)).hits
        found = (hit for hit in untaught if hit.id in lifted or (hit.id in hidden and hit.path[-1].via == LINK))
        return (*judged.hits, *found)

    def _evidence(self, view: View, lesson: Lesson) -> list[str]:
        """An entry that names a link must be hidden and forgotten with that link's evidence."""
        records = (credit.link_record(view, m.source, m.through, m.target) for m in lesson.moves if m.via == LINK)
        numbers = [number for record in records for number in record["number"].tolist()]
        links = self._data.link_records(numbers).values() if numbers else ()
        ids = [id for link in links for id in link.evidence or ()]
        return [id for id, position in zip(ids, view.find(ids), strict=True) if position >= 0]

    def entries(self, *, as_of: When = None) -> list[Entry]:
        """The log, oldest first, less the entries that name a memory which the reader cannot see."""
        return self._audit(as_of).entries(self._data.log.read())

    def explain(self, id: str, target: str | None = None, *, as_of: When = None, now: When = None) -> Explanation:
        """The entries that moved a memory and the steps to and from it, or only the steps between two memories."""
        ends = [checks.label("id", id), *([] if target is None else [checks.label("target", target)])]
        audit = self._audit(as_of, now)
        _require(audit.view, ends)
        entries, moves = [], []
        for entry in audit.entries([entry for entry in self._data.log.naming(ends[0]) if ends[-1] in entry.ids]):
            own = [(entry.number, move) for move in entry.moves if set(ends) <= {move.source, move.target}]
            if entry.active and (own or (target is None and ends[0] in entry.helpful + entry.unhelpful)):
                entries.append(entry)
                moves += own
        marks = sum(ends[-1] in e.helpful for e in entries), sum(ends[-1] in e.unhelpful for e in entries)
        return Explanation(ends[0], None if target is None else ends[1], *marks, audit.routes(moves), tuple(entries))

    def state(self, *, as_of: When = None, now: When = None) -> Learned:
        """What has been learned, as this process's recalls now read it."""
        audit = self._audit(as_of, now)
        return audit.learned(audit.entries(self._data.log.read()))

    def replay(self, *, as_of: When = None, now: When = None) -> Learned:
        """The same, rebuilt from the first entry of the log."""
        audit = self._audit(as_of, now, afresh=True)
        return audit.learned(audit.entries(self._data.log.read()))

    def rollback(self, to: int) -> int:
        """Return to the state after an entry (0: before any) by appending one. A reader undoes only its own."""
        return self._data.log.append(Rollback(checks.whole("The entry", to, 0, self._data.log.state().last)).written())

    def prune(self) -> int:
        """Let go of the outcomes that have faded to nothing, and return how many learned routes went with them.

        They stay in the log for audit, and no recall changes.
        """
        horizon, logged = timedelta(HORIZON_DAYS), self._data.log.read()
        last = next((entry.at for entry in reversed(logged) if isinstance(meaning(entry), Pruning)), checks.EPOCH)
        now = datetime.now(UTC)
        numbers = {entry.number for entry in logged if last - entry.at <= horizon < now - entry.at}
        entries = self._audit(None).entries(logged) if numbers else []
        faded = [entry for entry in entries if entry.outcome and entry.number in numbers]
        if not faded:
            return 0
        self._data.log.append(Pruning().written())
        return len(_steps(faded) - _steps(entry for entry in entries if entry.active))

    def saturated(self) -> list[tuple[tuple[str, ...], str]]:
        """The steps whose adjustment is at its bound: their two memories, and a description."""
        found: list[tuple[tuple[str, ...], str]] = []
        for route in self.state().routes if self._data.log.state().last else ():
            if route.saturated:
                kind = {LINK: f"{route.through} link", TOGETHER: "learned link"}.get(route.via, "step")
                bound = "upper" if route.adjustment > 0 else "lower"
                said = f"The {kind} from {route.source} to {route.target} is at its {bound} bound"
                found.append(((route.source, route.target), f"{said} after {len(route.entries)} outcomes."))
        return found

    def _audit(self, as_of: When, now: When = None, *, afresh: bool = False) -> Audit:
        options = Options.of({"as_of": as_of, "now": now})
        view, whole = self._recaller.view(options), as_of is not None
        if afresh:
            snapshot = ledger.Ledger(whole=whole).follow(self._data, view.change)
        else:
            snapshot = ledger.current(self._data, view.change, whole=whole)
        moment = options.now or options.as_of or datetime.now(UTC)
        return Audit(view, Experience.seen(snapshot, view, moment) if snapshot else None)


def _ids(name: str, given: object) -> tuple[str, ...]:
    marked = checks.items(name, () if given is None else given, limits.HITS)
    return checks.labels(name, [each.id if isinstance(each, Hit | Memory) else each for each in marked])


def _require(view: View, ids: Iterable[str]) -> None:
    named = list(ids)
    for id, position in zip(named, view.find(named), strict=True):
        if position < 0:
            raise NotFoundError(f"There is no memory {checks.shown(id)}. Use an id from a recall's hits.")


def _steps(entries: Iterable[Entry]) -> set[tuple[int, int, int]]:
    return {tracing.step_keys(move) for entry in entries for move in entry.moves if move.change}
