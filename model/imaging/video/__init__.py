"""Decodes uploaded clips. Start reading at `clip.py`."""
