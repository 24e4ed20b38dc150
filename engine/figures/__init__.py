"""What each panel shows: results in, marks out."""
