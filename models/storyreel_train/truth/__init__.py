"""What is fitted to model-written labels: the writer's adapters, the truth check and the event scores."""
