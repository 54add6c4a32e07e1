"""What pages mark up in many ways: formulas, tabs, notes and images."""
