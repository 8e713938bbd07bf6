"""Where on a page the example's values are written."""
