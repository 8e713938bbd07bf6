"""Joining a cluster through Consul, with calls that every version from 1.7 has."""
