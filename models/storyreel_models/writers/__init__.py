"""Ways to put the chosen moments into words."""
