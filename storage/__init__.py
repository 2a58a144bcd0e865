"""Records to npz and back. Knows nothing of HTTP or mathematics."""
