"""The Scrapy side of a crawl: profiles, arguments, the scheduler, visits, workers and extensions."""
