"""A folder for each kind of panel: its settings, its study and its figure."""
