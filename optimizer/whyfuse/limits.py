"""The sizes past which a model is refused. Each is well above what real models need."""

FILE_BYTES = 2**31 - 1  # protobuf's own limit; larger models keep their weights in other files
NODES = 500_000  # after local functions are expanded
FUNCTION_DEPTH = 64
FOLDED_BYTES = 2**30  # for one constant that is larger than what it is computed from
