"""The fetcher: HTTP from one egress IP."""
