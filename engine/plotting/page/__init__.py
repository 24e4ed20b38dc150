"""How a figure becomes plain shapes on a page, which the window and the exporter each paint."""
