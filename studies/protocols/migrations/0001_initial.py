import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import studies.access.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ConsentText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(verbose_name="version")),
                ("published_at", models.DateTimeField(auto_now_add=True, verbose_name="frozen")),
                ("text", models.TextField()),
                (
                    "choices",
                    models.JSONField(default=dict, help_text="Optional choices: name to wording."),
                ),
                (
                    "monitoring_hours",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How soon staff follow up a report of self-harm, if at all.",
                        null=True,
                    ),
                ),
                ("translations", models.JSONField(default=dict)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="access.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document", models.JSONField(editable=False)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="draft",
                        to="access.study",
                    ),
                ),
            ],
            options={
                "verbose_name": "protocol",
            },
        ),
        migrations.CreateModel(
            name="Protocol",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document", models.JSONField(editable=False)),
                ("number", models.PositiveIntegerField(verbose_name="version")),
                ("published_at", models.DateTimeField(auto_now_add=True, verbose_name="frozen")),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("preview", "Preview"),
                            ("pilot", "Pilot"),
                            ("published", "Published"),
                        ],
                        default="published",
                        max_length=10,
                    ),
                ),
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
                    "consent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, to="protocols.consenttext"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="access.study"
                    ),
                ),
            ],
            options={
                "verbose_name": "protocol version",
            },
        ),
        migrations.CreateModel(
            name="SafetyTeam",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "escalate_to",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="safety_team",
                        to="access.study",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="consenttext",
            constraint=models.UniqueConstraint(
                fields=("study", "number"), name="one_consent_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="protocol",
            constraint=models.UniqueConstraint(
                fields=("study", "stage", "number"), name="one_protocol_number"
            ),
        ),
    ]
