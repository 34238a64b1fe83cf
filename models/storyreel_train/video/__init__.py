"""Video Storytelling (Li et al. 2018): its data, its three stages of training, and its tables."""
