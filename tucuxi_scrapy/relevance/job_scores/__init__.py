"""Scores a page among the other pages of its job, and by the user's judgements."""
