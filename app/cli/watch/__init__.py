"""The parts of `facecca watch`: frames go from a source to the server, and events to outputs."""
