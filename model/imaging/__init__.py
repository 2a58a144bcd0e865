"""Decodes pictures, and cuts aligned faces out of them."""
