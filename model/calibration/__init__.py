"""Learns what faces in general are like, and so how high a stranger may score."""
