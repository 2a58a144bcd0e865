"""Downloads, loads and runs ONNX networks."""
