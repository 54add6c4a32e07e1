"""WARC records, a job's WARC files, CDXJ and WACZ, and other crawlers' archives."""
