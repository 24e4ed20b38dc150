"""The compiled inner loops. They allocate nothing and run without the interpreter's lock."""
