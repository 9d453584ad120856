"""The web server: the Dash application, its guard, and waitress."""
