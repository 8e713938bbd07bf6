"""Our own job file, in YAML or JSON. Reading, printing and the schema follow from `keys`."""
