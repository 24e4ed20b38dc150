"""A script that runs pyreadstat, which can crash its process on a damaged file.

It takes a reader's name and the limits on rows and cells as arguments, and the file on standard
input. It writes a pickle of the data frame and the metadata. Past a limit, the frame is empty or
has one row too many.
"""

import io
import pickle
import sys

if __name__ == "__main__":
    import pyreadstat

    read, data = getattr(pyreadstat, sys.argv[1]), sys.stdin.buffer.read()
    frame, about = read(io.BytesIO(data), metadataonly=True)
    most = min(int(sys.argv[2]), int(sys.argv[3]) // max(1, about.number_columns))
    # Not every file states its length.
    if (about.number_rows or 0) <= most:
        frame, about = read(io.BytesIO(data), row_limit=most + 1)
    pickle.dump((frame, about), sys.stdout.buffer)
