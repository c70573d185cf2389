"""The packed form of an analysis, as the store keeps it and the index reads it."""

from typing import NamedTuple

import numpy as np

# Raise this when the packed form or the analysis changes: stores then analyse their memories again.
ANALYSIS_VERSION = 2
NO_TIME = -(2**63)
FOREVER = 2**63 - 1
TITLE_WORDS = 6

# The index fills in the first three fields from the store's row. `keys` counts the entry's KEY records.
_HEAD = [("number", "<i8"), ("since", "<i8"), ("until", "<i8"), ("keys", "<u4")]

PASSAGE = np.dtype(
    [
        *_HEAD,
        ("part", "<u4"),  # which passage of its memory this is
        ("order", "<i8"),  # the memory's first insertion; filled in by the index
        ("memory", "<i8"),  # keys.field("id", ...)
        ("copy", "<i8"),  # equal for memories that say the same
        ("thread", "<i8"),  # keys.field("thread", ...), or 0
        ("subject", "<i8"),
        ("at", "<i8"),  # microseconds, or NO_TIME
        ("valid_until", "<i8"),  # microseconds, or FOREVER
        ("start", "<u4"),
        ("end", "<u4"),
        ("day", "<i4"),  # `at` as an ordinal, or 0
        ("refers_from", "<i4"),  # the period that the text speaks of, or 0
        ("refers_to", "<i4"),
        ("importance", "<f4"),
        ("decay", "<f4"),  # NaN when not set
        ("confidence", "<f4"),
        ("emotion", "<f4", 3),  # valence, arousal, dominance; NaN when not set
        ("title", "<u2", TITLE_WORDS),  # short hashes of the subject's words, padded with 0
        ("length", "<u2"),  # words, less stop words
        ("causal", "<u2"),  # one bit for each sentence that gives a reason
        ("flags", "<u2"),
        ("first_person", "u1"),
        ("names", "u1"),  # different words that have a capital inside a sentence
    ],
    align=True,
)
VERIFIED, GENERATED, DERIVED, QUESTION, MENTIONS_TIME, HAS_NUMBER, ANNOUNCES_CHANGE, CONTINUED = (
    1 << bit for bit in range(8)
)

LINK = np.dtype(
    [
        *_HEAD,
        ("flags", "<u4"),
        ("source", "<i8"),  # keys.field("id", ...)
        ("target", "<i8"),
        ("relation", "<i8"),  # keys.field("relation", ...)
        ("strength", "<f4"),
        ("confidence", "<f4"),
    ],
    align=True,
)
BIDIRECTIONAL, EVIDENCED = 4, 8  # a link's flags, with GENERATED

# For a word, `value` is its count, plus IN_TITLE or PHRASE. For a name or a subject it is a weight in percent.
# `sentences` has one bit for each sentence that holds the key.
KEY = np.dtype([("key", "<i8"), ("value", "u1"), ("sentences", "<u2")])
COUNT, IN_TITLE, PHRASE = 63, 64, 128


class Analysis(NamedTuple):
    """PASSAGE or LINK records, and the KEY records of each in turn."""

    entries: bytes
    keys: bytes
