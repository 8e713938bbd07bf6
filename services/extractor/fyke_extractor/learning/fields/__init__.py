"""The chains that may read a value, and the choice among them."""
