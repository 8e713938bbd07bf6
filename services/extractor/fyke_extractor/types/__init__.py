"""Field types: from what a field's steps found to a typed value."""
