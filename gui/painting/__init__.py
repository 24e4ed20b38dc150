"""Painting points and sketching functions on the plots."""
