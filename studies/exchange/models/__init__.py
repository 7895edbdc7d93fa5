from studies.exchange.models.exports import Export

__all__ = ["Export"]
