"""What a user can ask for, as plain functions that the commands and the console share."""
