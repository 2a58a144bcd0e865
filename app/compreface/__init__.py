"""Serves CompreFace's API under /api/v1, so that its clients need only a new address and key."""
