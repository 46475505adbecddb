"""Keys derived from the deployment's one secret, a separate key for each purpose."""

import base64
import hmac

from cryptography.fernet import Fernet


class Keys:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._cipher = Fernet(base64.urlsafe_b64encode(self.derive("stored-secrets")))

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha256")

    def sign(self, purpose: str, text: str) -> str:
        return hmac.digest(self.derive(purpose), text.encode(errors="replace"), "sha256").hex()

    def verify(self, purpose: str, text: str, signature: str) -> bool:
        expected = self.sign(purpose, text).encode()
        return hmac.compare_digest(expected, signature.encode(errors="replace"))

    def encrypt(self, text: str) -> str:
        return self._cipher.encrypt(text.encode()).decode()

    def decrypt(self, token: str) -> str:
        return self._cipher.decrypt(token).decode()
