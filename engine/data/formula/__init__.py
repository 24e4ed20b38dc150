"""The formula language. Text becomes a tree of listed numpy operations, and is never run."""
