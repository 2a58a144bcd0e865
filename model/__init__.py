"""Pixels to faces to matrices to names. Knows nothing of HTTP or storage."""
