"""Past these sizes a model is refused, or a fold not made. Real models stay well below them."""

FILE_BYTES = 2**31 - 1  # protobuf's own limit; larger models keep their weights in other files
NODES = 500_000  # after local functions are expanded
FUNCTION_DEPTH = 64
BODY_DEPTH = 30  # of If, Loop and Scan; protobuf reads little deeper
FOLDS_INTO_ONE = 256  # layers folded into one's weights; each fold copies the record of them all
FOLDED_BYTES = 2**30  # for one constant that is larger than what it is computed from
