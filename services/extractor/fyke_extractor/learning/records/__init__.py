"""Whether the example is one record of a list, and which elements the records are."""
