"""Sorting a pile of unlabelled photos into people, for `facecca group`."""
