"""`render: auto`: plain HTTP first, and the browser for the pages that need it."""
