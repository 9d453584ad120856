"""What the server keeps between requests: models, results, uploads and runs."""
