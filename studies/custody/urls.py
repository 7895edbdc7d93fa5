from django.contrib import admin
from django.urls import path

from studies.custody import views

app_name = "custody"
urlpatterns = [path("erase/<int:pk>/", admin.site.admin_view(views.erase), name="erase")]
