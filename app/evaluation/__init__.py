"""Measures how well an engine does on a user's own photos, with no server and nothing stored."""
