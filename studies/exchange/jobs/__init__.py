from studies.exchange.jobs import exports, imports

__all__ = ["exports", "imports"]
