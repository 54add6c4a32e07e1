"""The screens on which a job is watched, refreshed, scored again, completed and deleted."""
