"""Plain HTTP, on libcurl."""
