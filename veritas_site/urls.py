from django.urls import include, path

from apps.core import views

urlpatterns = [
    path("", include("apps.portal.urls")),
    path("", views.home, name="home"),
    path("login/", views.login, name="login"),
    path("logout/", views.logout, name="logout"),
    path("password/", views.password, name="password"),
    path("healthz", views.healthz, name="healthz"),
    path("", include("apps.jobs.urls")),
    path("", include("apps.scoring.urls")),
    path("", include("apps.planning.urls")),
    path("", include("apps.intake.urls")),
    path("", include("apps.casework.urls")),
    path("", include("apps.strategy.urls")),
    path("", include("apps.lab.urls")),
    path("", include("apps.administration.urls")),
]
