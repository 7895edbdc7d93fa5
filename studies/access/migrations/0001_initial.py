import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import studies.access.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="The study's name on the command line.", unique=True
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "synthetic",
                    models.BooleanField(
                        default=False,
                        help_text="Its voices were made by a program. Every page says so.",
                    ),
                ),
                (
                    "recruiting",
                    models.BooleanField(
                        default=True,
                        help_text="When this is off, nobody new can join. Those who joined carry on.",
                    ),
                ),
                (
                    "quota",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The most participants who may join. Empty for no limit.",
                        null=True,
                    ),
                ),
                (
                    "join_token",
                    models.CharField(
                        default=studies.access.models.new_token,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "username",
                    models.CharField(blank=True, db_index=True, max_length=150, verbose_name="who"),
                ),
                ("action", models.CharField(max_length=60)),
                ("model", models.CharField(blank=True, max_length=100)),
                ("key", models.CharField(blank=True, max_length=64)),
                ("detail", models.TextField(blank=True)),
                (
                    "study",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="access.study",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit trail",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("coordinator", "Coordinator"),
                            ("analyst", "Analyst"),
                        ],
                        default="analyst",
                        max_length=20,
                    ),
                ),
                (
                    "contacts",
                    models.BooleanField(default=False, verbose_name="sees contact details"),
                ),
                ("audio", models.BooleanField(default=False, verbose_name="hears audio")),
                ("export", models.BooleanField(default=False, verbose_name="exports data")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="access.study",
                    ),
                ),
            ],
            options={
                "verbose_name": "staff member",
                "constraints": [
                    models.UniqueConstraint(fields=("study", "user"), name="one_role_per_study")
                ],
            },
        ),
    ]
