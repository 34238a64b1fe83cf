"""Reading videos and photos as people have them."""
