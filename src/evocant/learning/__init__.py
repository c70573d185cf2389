"""Learning from outcomes: the gates on what is written to the log, and the means to audit and undo it."""

from evocant.learning.log import Learning, Marked
from evocant.learning.results import Entry, Explanation, Learned, Route, Standing
from evocant.recall.state.lessons import OUTCOMES, Move

__all__ = ["OUTCOMES", "Entry", "Explanation", "Learned", "Learning", "Marked", "Move", "Route", "Standing"]
