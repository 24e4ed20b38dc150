"""The preview in which a table is opened, reviewed or found again."""
