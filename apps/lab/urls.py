from django.urls import path

from apps.lab import views

urlpatterns = [
    path("lab/", views.lab, name="lab"),
    path("lab/<int:pk>/", views.comparison, name="comparison"),
    path("factors/", views.factors, name="factors"),
    path("factors/<int:pk>/", views.factor_study, name="factor-study"),
    path("factors/survey.xlsx", views.survey_template, name="survey"),
]
