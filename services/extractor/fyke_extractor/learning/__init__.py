"""Rules from examples. docs/learn.md describes how selectors are chosen.

`learner` takes an example through three folders in turn. `values` finds where it is written,
`records` the list that it is in, and `fields` a chain for each value. `clicks` starts from an
element, and so needs only the last two.
"""

from fyke_extractor.learning.clicks.suggestion import suggest_field
from fyke_extractor.learning.learner import learn

__all__ = ["learn", "suggest_field"]
