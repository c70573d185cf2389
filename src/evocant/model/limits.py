"""The largest inputs that are accepted. Anything past one is refused before work starts."""

TEXT_CHARACTERS = 5_000_000
CUE_CHARACTERS = 100_000
LABEL_CHARACTERS = 1_000
NAMESPACE_CHARACTERS = 500  # a name leads every key, and PostgreSQL limits the size of a key
DESCRIPTION_CHARACTERS = 10_000
METADATA_BYTES = 1_000_000
METADATA_DEPTH = 64
LIST_ITEMS = 10_000
LINKS_PER_MEMORY = 100_000
HITS = 1_000
GOALS = 32
