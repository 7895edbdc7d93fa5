from studies.exchange.models.exports import Export
from studies.exchange.models.imports import Import, Upload
from studies.exchange.models.tokens import Token

__all__ = ["Export", "Import", "Token", "Upload"]
