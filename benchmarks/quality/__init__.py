"""How true our stories are, and how they read, beside two rivals on the reserved videos and photos."""
