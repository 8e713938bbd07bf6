"""Applies compiled rules to a page, giving records, links and failures."""
