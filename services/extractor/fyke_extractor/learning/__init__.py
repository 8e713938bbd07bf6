"""Rules from examples. docs/learn.md describes how selectors are chosen."""

from fyke_extractor.learning.learner import learn
from fyke_extractor.learning.suggestion import suggest_field

__all__ = ["learn", "suggest_field"]
