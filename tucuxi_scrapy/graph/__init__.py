"""The links of a crawl as arrays, and what they say of its pages and hosts."""
