import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import studies.experiments.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("system", models.CharField(max_length=50)),
                ("split", models.CharField(default="cv", max_length=50)),
                ("repeats", models.PositiveSmallIntegerField(default=1)),
                ("seed", models.PositiveIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("plan", studies.experiments.models.Document(editable=False, null=True)),
                ("fold_count", models.PositiveIntegerField(default=0, editable=False)),
                ("result", studies.experiments.models.Document(editable=False, null=True)),
                ("summary", models.CharField(blank=True, max_length=100, verbose_name="result")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="started")),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="access.study",
                    ),
                ),
            ],
            options={
                "verbose_name": "experiment",
            },
        ),
        migrations.CreateModel(
            name="FoldRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "index",
                    models.PositiveIntegerField(help_text="Its place among the plan's folds."),
                ),
                ("outcome", studies.experiments.models.Document()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="folds",
                        to="experiments.run",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "index"), name="one_row_per_fold")
                ],
            },
        ),
    ]
