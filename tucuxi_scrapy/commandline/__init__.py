"""What the commands share. It is apart from them, as Scrapy takes every class there for a command."""
