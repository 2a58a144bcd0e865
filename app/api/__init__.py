"""The native HTTP API: a thin layer over the gallery service."""
