from studies.exchange.jobs import exports

__all__ = ["exports"]
