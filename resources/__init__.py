"""Files that ship with the application: lessons, themes, icons and the typeface."""

from pathlib import Path

FOLDER = Path(__file__).parent
