from studies.exchange.admin import exports

__all__ = ["exports"]
