"""Our own job file, in YAML or JSON. `keys` describes it; reading, printing and the schema follow."""
