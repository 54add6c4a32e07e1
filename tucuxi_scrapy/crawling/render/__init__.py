"""The browser, and the test of whether a page needs it."""
