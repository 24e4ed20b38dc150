"""Everything that needs no window: scenes, data, learners, studies, figures and files."""
