"""Stories being told: the durable queue, and the work on one story."""
