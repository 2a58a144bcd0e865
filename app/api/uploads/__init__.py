"""Reads request bodies within a bounded amount of memory."""
