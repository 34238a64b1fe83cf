"""File in, story out: everything that tells a story, with no HTTP and no SQL."""
