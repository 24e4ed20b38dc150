"""The window: controls, panels, dialogs and the presenter."""
