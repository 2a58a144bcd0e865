"""Trains a gallery's model, and names faces with it."""
