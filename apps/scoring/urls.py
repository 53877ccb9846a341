from django.urls import path

from apps.scoring import views

urlpatterns = [
    path("models/", views.model_sets, name="model-sets"),
    path("models/train/", views.train, name="train"),
    path("models/schedule/", views.schedule, name="schedule"),
    path("models/backtest/", views.backtest, name="backtest"),
    path("models/<int:pk>/", views.model_set, name="model-set"),
    path("models/<int:pk>/drift/", views.model_drift, name="model-drift"),
    path("models/<int:pk>/promote/", views.promote, name="promote"),
]
