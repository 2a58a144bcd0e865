"""Users' folders and sheets of photos, and drawing on photos."""
