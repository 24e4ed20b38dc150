"""A lesson as one web page, whose sliders move through results that were worked out before."""
