"""What a study asks of people: tasks, questionnaires and consent texts."""
