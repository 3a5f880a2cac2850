"""Puts the HTTP faces and the web page on a port."""

import ssl

from inkdigit_server.access import Access, Tls
from inkdigit_server.http.listener import Listener
from inkdigit_server.http.site import ServerSite
from inkdigit_server.service import Service
from inkdigit_server.settings import Settings


class HttpServer(Listener):
    def __init__(self, service: Service, access: Access, settings: Settings) -> None:
        site, tls = ServerSite(service, access, settings), access.tls and _context(access.tls)
        super().__init__(site, access.ip, settings.http_port, tls=tls or None, option="--http-port")
        self.url = f"{'https' if tls else 'http'}://{self.address}"


def _context(tls: Tls) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tls.cert, tls.key)
    if tls.client_ca:
        context.load_verify_locations(tls.client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    return context
