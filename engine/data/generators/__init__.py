"""Data with a known truth: the processes that make it, and the dataset that samples one."""
