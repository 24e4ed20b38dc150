"""How large data may be, whatever its source."""

MAX_ROWS = 5_000_000
MAX_FEATURES = 20_000
MAX_CELLS = 50_000_000
MOST_LEVELS = 6
"""Of questions, in a tree's diagram."""
