import django.db.models.deletion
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
