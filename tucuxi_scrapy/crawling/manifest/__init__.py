"""The manifest: how a job was made, in a file that can be cited and can start a new crawl."""
