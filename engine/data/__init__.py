"""Formulas, generators, tables and painted points: one Dataset out."""
