"""A job's results as people read them, in the console and in a report."""
