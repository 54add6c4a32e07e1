"""The stages that a page passes on its way to the job."""
