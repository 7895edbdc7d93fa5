from studies.exchange.admin import exports, imports, voice_notes

__all__ = ["exports", "imports", "voice_notes"]
