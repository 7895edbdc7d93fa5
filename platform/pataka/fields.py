"""Columns that the database holds only encrypted. They can be compared with "" and nothing else."""

import base64
import io
from typing import Any

from django import forms
from django.apps import apps
from django.db import models

from pataka import encryption
from pataka.keys import keyring


def _encrypt(plain: bytes) -> bytes:
    encryption.encrypt([plain], file := io.BytesIO(), keyring()[0])
    return file.getvalue()


def _decrypt(stored: bytes) -> bytes:
    return encryption.decrypted(io.BytesIO(stored), keyring()).read()


class EncryptedTextField(models.TextField):
    def get_prep_value(self, value: Any) -> Any:
        text = super().get_prep_value(value)
        return text and base64.b64encode(_encrypt(text.encode())).decode()

    def from_db_value(self, value: str | None, *context: Any) -> str | None:
        try:
            return value and _decrypt(base64.b64decode(value)).decode()
        except ValueError:
            raise encryption.DecryptionError("The encrypted value is damaged.") from None


class EncryptedCharField(EncryptedTextField):
    def formfield(self, **options: Any) -> Any:
        options["widget"] = forms.TextInput
        return super().formfield(**options)


class EncryptedBinaryField(models.BinaryField):
    def get_prep_value(self, value: Any) -> Any:
        return value and _encrypt(bytes(value))

    def from_db_value(self, value: bytes | None, *context: Any) -> bytes | None:
        return value and _decrypt(bytes(value))


def encrypted_columns() -> dict[type[models.Model], list[str]]:
    """The names of the encrypted fields of every model that has any."""
    return {model: names for model in apps.get_models() if (names := encrypted_fields(model))}


def without_encrypted[Rows: models.QuerySet](rows: Rows) -> Rows:
    """Rows that load even if an encrypted value is damaged, as it is read only when used."""
    return rows.defer(*encrypted_fields(rows.model))


def encrypted_fields(model: type[models.Model]) -> list[str]:
    kinds = (EncryptedTextField, EncryptedBinaryField)
    return [field.name for field in model._meta.fields if isinstance(field, kinds)]
