from django.urls import path

from apps.strategy import views

urlpatterns = [
    path("what-if/", views.what_if, name="what-if"),
    path("what-if/<int:pk>/", views.scenario, name="scenario"),
    path("what-if/<int:pk>/scenario.csv", views.export, {"form": "csv"}, name="scenario-csv"),
    path("what-if/<int:pk>/scenario.xlsx", views.export, {"form": "xlsx"}, name="scenario-xlsx"),
    path("what-if/<int:pk>/adopt/", views.adopt, name="adopt"),
    path("rules/", views.rules, name="rules"),
    path("results/", views.outcomes, name="results"),
]
