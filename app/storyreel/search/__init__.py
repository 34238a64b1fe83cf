"""Finds moments in stored videos and photos, by what their frames show and what their stories say."""
