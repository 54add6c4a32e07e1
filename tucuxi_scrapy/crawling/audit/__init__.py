"""What archived pages need and the archive lacks, a replay that checks it, and a run that fetches it."""
