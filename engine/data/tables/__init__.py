"""Tables: from a file or pasted cells to a Dataset."""
