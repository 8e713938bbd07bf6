"""The structure of a page: its lists, the meaning of its names, and selectors for its elements."""
