"""The web's own notions: URLs, the address guard, secrets, request options, WARC and cookies."""
