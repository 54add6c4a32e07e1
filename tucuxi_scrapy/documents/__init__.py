"""Logical documents: the pages that their author meant to be read as one."""
