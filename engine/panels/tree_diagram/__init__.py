"""One tree as boxes and lines, for the panels that draw one."""
