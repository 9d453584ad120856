"""The explorer for any WSGI server: `waitress-serve whyfuse_app.wsgi:application`.

Run it in one process, with threads, since uploads and results live in that process.
WHYFUSE_HOSTS lists, with commas, the host names that it answers to beside localhost.
"""

import os

from whyfuse_app.server.app import Explorer
from whyfuse_app.store.library import Library

_explorer = Explorer(os.environ.get("WHYFUSE_HOSTS", "").split(","))
_explorer.open(Library())
application = _explorer.server
