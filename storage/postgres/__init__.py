"""The store that replicas share: the same records as rows in PostgreSQL."""
