"""What users can do, as plain functions that return data. The commands and the console call them."""
