"""A gallery's state in memory, and the transactions that keep it in step with the store."""
