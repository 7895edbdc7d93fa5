from django.contrib import admin

from studies.access.scoping import ReadOnlyStudyAdmin
from studies.protocols.models import ConsentText, Protocol


@admin.register(ConsentText)
class ConsentTextAdmin(ReadOnlyStudyAdmin):
    list_display = ["__str__", "study", "published_at"]


@admin.register(Protocol)
class ProtocolAdmin(ConsentTextAdmin):
    fields = ["study", "number", "published_at", "asks", "tasks", "crisis_resources"]

    @admin.display(description="questionnaires")
    def asks(self, protocol: Protocol) -> str:
        return ", ".join(protocol.questionnaires)

    def tasks(self, protocol: Protocol) -> str:
        return "\n\n".join(f"{task.title}: {task.prompt}" for task in protocol.tasks)
