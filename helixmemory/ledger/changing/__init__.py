"""All that changes a memory. `writes` opens the transaction, and the rest work inside it."""
