"""The pages that a user marks, and which to mark next."""
