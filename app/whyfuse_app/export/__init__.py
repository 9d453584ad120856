"""The Export menu, and the route that makes its files. assets/export_menu.js joins the two."""
