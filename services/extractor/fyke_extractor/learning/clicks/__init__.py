"""Fields and records for the elements that a person clicks in the console."""
