from django.urls import URLPattern, URLResolver, include, path

from studies.portal import joining, rights, views

app_name = "portal"
personal: list[URLPattern | URLResolver] = [
    path("", views.resume, name="resume"),
    path("<int:visit_id>/answers/<slug:name>/", views.answer, name="answer"),
    path("consent/", rights.consent_copy, name="consent_copy"),
    path("reminders/", rights.reminders, name="reminders"),
    path("withdraw/", rights.withdraw, name="withdraw"),
    path("", include("studies.portal.capture.urls")),
]
urlpatterns = [
    path("join/<slug:token>/", joining.join, name="join"),
    path("visit/<slug:token>/", include(personal)),
]
