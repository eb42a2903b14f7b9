"""The reads that need no index."""
