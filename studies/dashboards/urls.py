from django.contrib import admin
from django.urls import path

from studies.dashboards import views

staff = admin.site.admin_view

app_name = "dashboards"
urlpatterns = [
    path("studies/<slug:slug>/", staff(views.overview), name="overview"),
    path("studies/<slug:slug>/retry/", staff(views.retry), name="retry"),
    path("studies/<slug:slug>/worklist/", staff(views.worklist), name="worklist"),
    path("studies/<slug:slug>/review/", staff(views.review), name="review"),
    path("studies/<slug:slug>/review/<int:pk>/", staff(views.review), name="review"),
]
