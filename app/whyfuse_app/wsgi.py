"""The explorer for any WSGI server: `waitress-serve whyfuse_app.wsgi:application`.

Run it in one process, with threads, since uploads and results live in that process.
WHYFUSE_HOSTS lists, with commas, the host names that it answers to beside localhost.
"""

import os

from whyfuse_app.server.app import create_explorer
from whyfuse_app.server.library import Library

application = create_explorer(Library(), os.environ.get("WHYFUSE_HOSTS", "").split(",")).server
