"""From files of sentences to a bundle that the service loads."""
