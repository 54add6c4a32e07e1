"""Learns a wrapper's rules from marked pages."""
