"""Sorts unlabelled photos into people, for `facecca group`."""
