"""The optimizer's stages. Each takes the graph that the one before left, and leaves its own."""
