"""The panels on screen."""
