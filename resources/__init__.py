"""Files that ship with the application: lessons, themes and icons."""

from pathlib import Path

FOLDER = Path(__file__).parent
