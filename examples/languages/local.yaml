# Name this after any job to lift the polite defaults for a site of your own.
limits: {per_host: 64, rate: 0}
