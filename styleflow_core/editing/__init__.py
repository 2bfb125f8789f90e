"""Reverse encoding, forward editing, row subsets and correction."""
