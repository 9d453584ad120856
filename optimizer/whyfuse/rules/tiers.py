"""The order in which rules get their turn."""

# Simplify: values first, since patterns look for constants; then long patterns, before smaller
# rules take pieces out of them; then quantized layers, before their Q and DQ are moved apart. A
# Transpose becomes a Reshape last, once it can no longer cancel.
CLEAN_UP, PATTERNS, QUANTIZED, LOCAL, LAST = range(5)

# For a backend: a Reshape goes last, or it would hide the layer before it from a fusion.
FUSE, DELETE = range(2)
