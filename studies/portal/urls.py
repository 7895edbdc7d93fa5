from django.urls import path

from studies.portal import views

app_name = "portal"
urlpatterns = [
    path("join/<slug:token>/", views.join, name="join"),
    path("visit/<slug:token>/", views.resume, name="resume"),
    path("visit/<slug:token>/answers/<slug:name>/", views.answer, name="answer"),
    path("visit/<slug:token>/takes/<slug:name>/", views.upload, name="upload"),
]
