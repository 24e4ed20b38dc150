"""The open scene, its history, and its link to the engine."""
