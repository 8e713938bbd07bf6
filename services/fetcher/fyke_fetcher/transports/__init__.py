"""The ways to get a reply for a request. Each implements `base.Transport`."""
