"""Reads a sheet of photos and their people, as users save it from a spreadsheet."""
