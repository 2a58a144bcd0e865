"""Finds where the faces of a picture are, and their five landmarks."""
