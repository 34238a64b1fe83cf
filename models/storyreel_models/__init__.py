"""File in, story out: everything that tells a story, with no HTTP and no SQL."""

import os

# Read once, when the hub's library is imported. It also covers Xet, which does the hub's downloads.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
