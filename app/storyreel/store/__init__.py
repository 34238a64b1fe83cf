"""What is kept: stories in a database, and uploads in a folder or a bucket."""
