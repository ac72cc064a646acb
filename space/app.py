"""The entry file of a Hugging Face Space, which runs it as a script with the project not installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # in place of this file's own folder

    from space.__main__ import main

    sys.exit(main())
