"""Photo stories from textual evidence (Li and Li 2019): data, training and tables."""
