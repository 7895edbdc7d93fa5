"""Authenticated encryption of files that can be streamed, and read from any position.

An encrypted file is a header and then chunks of 64 KiB, each under AES-256-GCM. Its key is derived
from a secret and the header. A chunk's nonce is its number and whether it is the last, so chunks
cannot be changed, moved or cut off unnoticed.
"""

import hmac
import io
import os
import struct
from collections.abc import Iterable
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from analysis.errors import Refused

MAGIC = b"PTKS\x01"  # the last byte is the format's version
HEADER = struct.Struct("5s8s24s")  # magic, which secret, salt
CHUNK, TAG = 2**16, 16


class DecryptionError(Refused):
    """An encrypted file is damaged, or none of the secrets at hand is its own."""


class WrongKey(DecryptionError):
    pass


def fingerprint(secret: bytes) -> bytes:
    return hmac.digest(secret, b"which secret", "sha256")[:8]


def fingerprint_in(head: bytes) -> bytes:
    """The fingerprint of the secret that encrypted a file, from the file's first bytes."""
    if len(head) < HEADER.size or not head.startswith(MAGIC):
        raise DecryptionError("The file is damaged, or was encrypted by a newer Pataka.")
    return HEADER.unpack_from(head)[1]


class Encryptor(io.RawIOBase):
    """Writes to `target`. The file is whole only after `finish`."""

    def __init__(self, target: IO[bytes], secret: bytes) -> None:
        header = HEADER.pack(MAGIC, fingerprint(secret), os.urandom(24))
        self.target, self.cipher = target, _cipher(secret, header)
        self.buffer, self.count = bytearray(), 0
        target.write(header)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.buffer += data
        while len(self.buffer) > CHUNK:
            self._put(last=False)
        return len(data)

    def finish(self) -> None:
        self._put(last=True)

    def _put(self, *, last: bool) -> None:
        self.target.write(self.cipher.encrypt(_nonce(self.count, last), self.buffer[:CHUNK], None))
        del self.buffer[:CHUNK]
        self.count += 1


class Decryptor(io.RawIOBase):
    """Reads a seekable `source` that is encrypted from its present position on."""

    def __init__(self, source: IO[bytes], secrets: Iterable[bytes]) -> None:
        self.source, header = source, source.read(HEADER.size)
        self.fingerprint = fingerprint_in(header)
        secret = next((each for each in secrets if fingerprint(each) == self.fingerprint), None)
        if secret is None:
            raise WrongKey("The data was encrypted with another key. Check PATAKA_KEY.")
        self.cipher, self.start = _cipher(secret, header), source.tell()
        source.seek(0, os.SEEK_END)
        stored_size = source.tell() - self.start
        self.last = max(stored_size - 1, 0) // (CHUNK + TAG)
        self.size, self.position = stored_size - TAG * (self.last + 1), 0
        self.cached = self.last, self._chunk(self.last)  # which proves the length

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max((0, self.position, self.size)[whence] + offset, 0)
        return self.position

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.size:
            return 0
        number, skipped = divmod(self.position, CHUNK)
        if self.cached[0] != number:
            self.cached = number, self._chunk(number)
        piece = self.cached[1][skipped : skipped + len(buffer)]
        buffer[: len(piece)] = piece
        self.position += len(piece)
        return len(piece)

    def close(self) -> None:
        self.source.close()
        super().close()

    def _chunk(self, number: int) -> bytes:
        self.source.seek(self.start + number * (CHUNK + TAG))
        try:
            return self.cipher.decrypt(
                _nonce(number, number == self.last), self.source.read(CHUNK + TAG), None
            )
        except InvalidTag:
            raise DecryptionError("The encrypted file is damaged or cut off.") from None


def decrypted(source: IO[bytes], secrets: Iterable[bytes]) -> io.BufferedReader:
    return io.BufferedReader(Decryptor(source, secrets), CHUNK)


def read_through(plain: IO[bytes]) -> None:
    """Read a decrypted file to its end and rewind it, so that damage shows before it is used."""
    while plain.read(16 * CHUNK):
        pass
    plain.seek(0)


def encrypt(pieces: Iterable[bytes], target: IO[bytes], secret: bytes) -> None:
    encryptor = Encryptor(target, secret)
    for piece in pieces:
        encryptor.write(piece)
    encryptor.finish()


def _cipher(secret: bytes, header: bytes) -> AESGCM:
    return AESGCM(HKDF(SHA256(), 32, salt=header, info=b"pataka sealed file").derive(secret))


def _nonce(number: int, last: bool) -> bytes:
    return number.to_bytes(11) + bytes([last])
