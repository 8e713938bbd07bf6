"""Finds the prices that a page shows, for `auto`, learning, repair and clicks.

`written` finds amounts in texts, `reading` gives their values, `marks` says what the words and
names around one make of it, `groups` what its neighbours do, and `finder` puts these together.
"""
