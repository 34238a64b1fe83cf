"""The corpus, and finding its scenes for pictures."""
