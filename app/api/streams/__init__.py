"""Serves a camera's frames over a WebSocket."""
