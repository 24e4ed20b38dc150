"""Marks and numbers written to files."""
