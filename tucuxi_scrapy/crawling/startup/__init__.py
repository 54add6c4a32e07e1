"""From a command's arguments and settings to an open job."""
