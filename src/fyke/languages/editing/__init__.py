"""Changes to rule text that keep its comments and layout."""
