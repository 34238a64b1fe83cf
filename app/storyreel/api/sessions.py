"""What the web page holds in place of the API key. Nothing is stored, so every node with the key agrees.

A browser sends a cookie to every port of its host, where another service could keep it. So a session has a
second half, the proof, which the page keeps in its origin's own storage and sends as a header.
"""

import hashlib
import secrets

from itsdangerous import TimestampSigner

from storyreel.errors import UnauthorizedError

LIFETIME_S = 30 * 24 * 3600
PROOF_HEADER = "Storyreel-Proof"


class Token:
    def __init__(self, secret: bytes, purpose: str) -> None:
        self._signer = TimestampSigner(secret, salt=purpose, digest_method=hashlib.sha256)

    def issue(self) -> str:
        return self._signer.sign(secrets.token_urlsafe()).decode()

    def is_valid(self, token: str) -> bool:
        return self._signer.validate(token, LIFETIME_S)


class Sessions:
    def __init__(self, api_key: str) -> None:
        self._api_key = api_key.encode()
        # Stretched, so that whoever sees a cookie cannot quickly guess a weak key from it.
        stretched = hashlib.scrypt(self._api_key, salt=b"storyreel session", n=2**14, r=8, p=1)
        secret, name = stretched[:32], stretched[32:36]
        self.cookie_name = f"storyreel_{name.hex()}"
        """Two libraries on one host do not sign each other's users out."""
        self.cookie = Token(secret, "cookie")
        self.proof = Token(secret, "proof")

    def check_key(self, given: bytes) -> None:
        if not secrets.compare_digest(given, self._api_key):
            raise UnauthorizedError(
                "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`."
            )
