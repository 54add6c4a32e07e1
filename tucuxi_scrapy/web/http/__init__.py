"""HTTP responses: their types, encodings and headers, and robots.txt."""
