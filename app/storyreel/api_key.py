"""Which key, if any, a server asks for."""

import os
import secrets
from ipaddress import ip_address

from storyreel.settings import Settings


def required_key(settings: Settings, address: str) -> str | None:
    """Only a server on loopback may go without. Any other makes a key once, prints it, and keeps it."""
    if settings.api_key and (key := settings.api_key.get_secret_value().strip()):
        return key
    if ip_address(address).is_loopback:
        return None
    path = settings.data_dir / "api-key"
    if path.exists() and (key := path.read_text().strip()):
        print(f"Requests need the API key in {path}", flush=True)
        return key
    key = secrets.token_urlsafe(32)
    with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(f"{key}\n")
    print(f"Requests need this new API key, which is shown once and kept in {path}", flush=True)
    print(f"    Authorization: Bearer {key}", flush=True)
    return key
