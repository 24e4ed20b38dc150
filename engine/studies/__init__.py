"""What each panel computes: a request in, ever more precise results out."""
