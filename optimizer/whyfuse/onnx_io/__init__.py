"""Between ONNX and the working graph: reading, shapes and values, writing."""
