"""What is fetched next, and when."""
