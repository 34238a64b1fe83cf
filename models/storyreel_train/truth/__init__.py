"""What is fitted to model-written labels: the evidence writer, the truth check and the event scores."""
