"""From bytes to documents: media types, charsets, the DOM, XML and JSON as sites write them."""
