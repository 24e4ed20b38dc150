"""The parts of the adapter, through which other libraries' models become learners."""
