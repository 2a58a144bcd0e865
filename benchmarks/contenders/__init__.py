"""Runs trials in process, on an engine of ours or on OpenCV's SFace."""
