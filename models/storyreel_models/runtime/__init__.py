"""Running the pretrained models: where they come from, and on what."""
