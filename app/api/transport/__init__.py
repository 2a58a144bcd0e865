"""Connections: accepting them, and closing those that stall."""
