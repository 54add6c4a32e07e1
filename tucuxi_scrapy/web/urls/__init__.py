"""URLs and hosts: their spelling, and the parts of the web that they name."""
