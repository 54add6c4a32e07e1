"""The user's passwords, cookies and headers, and the signs of a sign-in page."""
