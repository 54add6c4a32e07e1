"""Web archives: WARC records, the files of a job, and their indexes."""
