"""The work in flight: leased tasks on their way to fetchers and back."""
