"""What is kept on disk: logs and accounts."""
