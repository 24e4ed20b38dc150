"""The statistics that panels share."""
