"""Accepts connections, and closes those that stall."""
