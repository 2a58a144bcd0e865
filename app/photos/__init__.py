"""Reads users' folders and sheets of photos, and draws on photos."""
