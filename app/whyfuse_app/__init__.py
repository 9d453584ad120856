"""The command line and the explorer's page."""
