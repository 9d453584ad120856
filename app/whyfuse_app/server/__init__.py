"""The web server, and what it keeps: models, uploads, results and runs."""
