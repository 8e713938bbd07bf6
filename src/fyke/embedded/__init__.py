"""Embedded mode: the services in this process and one worker process for each core."""
