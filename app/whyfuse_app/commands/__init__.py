"""One module a command, with `add_arguments(parser)` and `run(args)`, which gives the exit status.

Only the chosen one is imported. It raises a WhyfuseError for anything that the user got wrong,
takes the optimizer's options from `settings`, and prints through `output`.
"""

COMMANDS = {
    "explore": "Open the explorer in a browser. This is what `whyfuse [MODEL]` does.",
    "optimize": "Optimize a model, report on it, export it, or check it against limits.",
    "why": "Explain what happened to a layer, or list the model's findings.",
    "run": "Run the optimized model, and time each subgraph and copy.",
    "compare": "Show what an optimizer did to a model.",
    "backends": "List the backends, or print a profile to start from.",
    "devices": "List the devices that kernels can run on.",
}
DEFAULT_COMMAND = "explore"
