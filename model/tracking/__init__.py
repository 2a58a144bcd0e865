"""From a camera's frames to visits, each with one verdict. Start reading at `tracker.py`."""
