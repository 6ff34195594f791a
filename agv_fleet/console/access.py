"""Where a console listens, and whom it answers."""

import ipaddress
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from agv_core.errors import InputError
from agv_fleet.console.tokens import Holder, digest

LOOPBACK = "127.0.0.1"
ANYONE = Holder("", "operate")


@dataclass(frozen=True)
class Access:
    port: int = 0
    address: str = LOOPBACK
    tokens: Mapping[str, Holder] | None = None  # by digest. With none, whoever can reach it may operate.
    host_names: tuple[str, ...] = ()  # that it may be asked by, besides localhost and addresses
    tls: ssl.SSLContext | None = None

    def __post_init__(self) -> None:
        if not _is_address(self.address):
            raise InputError(f"expected an IP address to listen on, such as 0.0.0.0; found {self.address!r}")
        if self.tokens is None and (self.host_names or not ipaddress.ip_address(self.address).is_loopback):
            raise InputError("a console that other hosts can reach needs --tokens; make some with `agv token`")

    def answers_to(self, host: str) -> bool:
        """Another site's page could reach us through a name of its own that resolves to our address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if _is_address(name):
            return self.tokens is not None or ipaddress.ip_address(name).is_loopback
        return name in ("localhost", *map(str.lower, self.host_names))

    def holder(self, authorization: str) -> Holder | None:
        if self.tokens is None:
            return ANYONE
        scheme, _, token = authorization.partition(" ")
        return self.tokens.get(digest(token.strip())) if scheme.lower() == "bearer" else None


def read_certificate(file: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(file)
    except OSError as error:
        raise InputError(f"expected a certificate and its private key, as PEM ({error.strerror})", file) from None
    return context


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
