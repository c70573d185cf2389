"""One recall from end to end: view, match, activate, select."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from evocant.analysis import Encoder
from evocant.index.cache import IndexCache
from evocant.index.segment import Array
from evocant.index.view import View
from evocant.model import ModelUnavailableError, Recall, checks, limits
from evocant.recall import evidence, state
from evocant.recall.activation import Situation
from evocant.recall.cue import Cue, abridged, in_latin_script
from evocant.recall.guided import Guided
from evocant.recall.match import Match
from evocant.recall.options import Options
from evocant.recall.policy import shipped
from evocant.recall.support import support
from evocant.store import Namespace
from evocant.store.codec import altered


def supported(situation: Situation) -> float:
    """How well the cue can be answered: by its own match, or by what attention or learning add to it."""
    strategy = situation.options.strategy
    if strategy.seeds is not None:
        return 1.0
    policy = strategy.policy if isinstance(strategy, Guided) else shipped()
    return max([support(situation.match, policy), *(each.support for each in situation.influences)])


@dataclass(frozen=True)
class Recaller:
    data: Namespace
    indexes: IndexCache
    encoder: Encoder | None

    def recall(self, cue: str, options: Options) -> Recall:
        started = time.perf_counter()
        situation = self.situation(cue, options)
        result = evidence.graph(situation, options.strategy.activate(situation), supported(situation))
        return altered(result, cost=altered(result.cost, milliseconds=1000 * (time.perf_counter() - started)))

    def view(self, options: Options) -> View:
        as_of = checks.microseconds(options.as_of) if options.as_of else None
        return self.indexes.view(self.data, as_of).narrowed(options.where)

    def situation(self, cue: str, options: Options) -> Situation:
        cue = checks.text("cue", cue, limits.CUE_CHARACTERS)
        view, now = self.view(options), options.now or options.as_of or datetime.now(UTC)
        name = options.strategy.name
        vector = None if name == "lexical" else self.embed(view, cue, any_script=name in ("dense", "hybrid"))
        match = Match.of(view, Cue.read(cue, now, vector), max(options.strategy.matches, 4 * options.limit))
        bare = Situation(match, options, now, self.data)
        influences = (*evidence.influences(bare), *state.influences(bare, self.encoder))
        return replace(bare, influences=influences) if influences else bare

    def embed(self, view: View, text: str, *, any_script: bool = False) -> Array | None:
        """A text's vector, unless there is nothing to compare it with or the model cannot read its script."""
        text = abridged(text)
        if self.encoder is None or view.space is None:
            return None
        try:
            self.encoder.check(view.space)
            readable = any_script or not self.encoder.english_only or in_latin_script(text)
            return self.encoder.cue(text) if readable else None
        except ModelUnavailableError:
            return None

    def warm(self) -> None:
        self.recall("Why did it change last week?", Options(min_activation=0))
