"""One file for each site. The examples crawl `python examples/serve.py --port 8700`."""
