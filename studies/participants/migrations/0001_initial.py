import django.db.models.deletion
from django.db import migrations, models

import studies.access.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        ("protocols", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=200)),
                (
                    "sex",
                    models.CharField(
                        blank=True, choices=[("F", "Female"), ("M", "Male")], max_length=1
                    ),
                ),
                (
                    "age",
                    models.FloatField(
                        blank=True, help_text="In years, at the first visit.", null=True
                    ),
                ),
                ("site", models.CharField(blank=True, max_length=200)),
                (
                    "split",
                    models.CharField(
                        blank=True, choices=[("train", "Train"), ("test", "Test")], max_length=5
                    ),
                ),
                ("covariates", models.JSONField(blank=True, default=dict)),
                (
                    "token",
                    models.CharField(
                        default=studies.access.models.new_token,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("invited", "Invited"),
                            ("started", "Started"),
                            ("ineligible", "Ineligible"),
                            ("enrolled", "Enrolled"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="enrolled",
                        max_length=10,
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("preview", "Preview"),
                            ("pilot", "Pilot"),
                            ("published", "Published"),
                        ],
                        default="published",
                        help_text="Only those who joined the published study are analysed.",
                        max_length=10,
                    ),
                ),
                ("eligible", models.BooleanField(editable=False, null=True)),
                ("language", models.CharField(blank=True, max_length=12)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("phone", models.CharField(blank=True, max_length=50)),
                (
                    "reminders",
                    models.BooleanField(
                        default=False, help_text="They asked for reminders by email."
                    ),
                ),
                (
                    "prolific",
                    models.JSONField(blank=True, default=dict, help_text="Prolific's ids."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("enrolled_at", models.DateTimeField(blank=True, null=True)),
                ("withdrawn_at", models.DateTimeField(blank=True, null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="access.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "choices",
                    models.JSONField(
                        default=dict, help_text="Each optional choice: true or false."
                    ),
                ),
                ("language", models.CharField(blank=True, max_length=12)),
                ("given_at", models.DateTimeField(auto_now_add=True)),
                (
                    "text",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, to="protocols.consenttext"
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="participants.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(default="1", max_length=200)),
                (
                    "order",
                    models.PositiveIntegerField(
                        default=0, help_text="Among this person's visits, from 0."
                    ),
                ),
                (
                    "label",
                    models.PositiveSmallIntegerField(
                        blank=True, help_text="An imported class.", null=True
                    ),
                ),
                ("scores", models.JSONField(blank=True, default=dict)),
                ("device", models.CharField(blank=True, max_length=200)),
                ("browser", models.CharField(blank=True, max_length=50)),
                ("covariates", models.JSONField(blank=True, default=dict)),
                (
                    "room",
                    models.JSONField(
                        blank=True, default=dict, help_text="What the microphone check found."
                    ),
                ),
                (
                    "skipped",
                    models.JSONField(blank=True, default=list, help_text="Takes, as [task, slot]."),
                ),
                ("opens_at", models.DateTimeField(blank=True, null=True)),
                ("closes_at", models.DateTimeField(blank=True, null=True)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("completed_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="participants.participant",
                    ),
                ),
                (
                    "protocol",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        to="protocols.protocol",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("questionnaire", models.CharField(max_length=50)),
                ("answers", models.JSONField(default=dict)),
                (
                    "self_harm_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When the self-harm item was first answered above 0. A later change keeps it.",
                        null=True,
                        verbose_name="self-harm reported",
                    ),
                ),
                (
                    "prorated",
                    models.BooleanField(default=False, help_text="Its total covers skipped items."),
                ),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "visit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="participants.visit",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "code"), name="one_code_per_study"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(
                fields=("participant", "text"), name="one_consent_per_text"
            ),
        ),
        migrations.AddConstraint(
            model_name="visit",
            constraint=models.UniqueConstraint(
                fields=("participant", "name"), name="one_visit_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                fields=("visit", "questionnaire"), name="one_response_each"
            ),
        ),
    ]
