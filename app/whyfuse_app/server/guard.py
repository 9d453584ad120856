"""Keeps other sites out: one that a browser is on could otherwise reach a server on loopback."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from flask import Flask, Response, request

_HEADERS = {
    # Whatever a page holds, the browser lets it reach this server alone.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def install_guard(server: Flask, hosts: Collection[str]) -> None:
    """Answer to localhost and to `hosts`. The host 0.0.0.0 or :: stands for any IP address."""
    names = {"localhost", "127.0.0.1", "::1", *(host.lower() for host in hosts if host)}
    any_address = bool(names & {"0.0.0.0", "::"})

    def is_ours(host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # An address, unlike a name, cannot be pointed at this machine by somebody else.
            return name in names or (any_address and bool(ipaddress.ip_address(name)))
        except ValueError:
            return False

    @server.before_request
    def refuse_strangers() -> Response | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not is_ours(host):
            message = "whyfuse does not answer to this host name; start it with --host NAME."
        elif origin not in (None, f"http://{host}", f"https://{host}"):
            message = "whyfuse answers only its own page."
        else:
            return None
        return Response(message, 403, mimetype="text/plain")

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
