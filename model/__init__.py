"""Finds faces in pictures and names them. It knows nothing of HTTP or storage."""
