"""What indexes are built from, in a process or in pgvector."""
