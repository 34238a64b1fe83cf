"""The bundle that ships with Storyreel: the corpus, its vectors and the trained networks."""
