from django.urls import path

from apps.planning.views import building, cases, dismissals, plans, steps

urlpatterns = [
    path("plans/", plans.plans, name="plans"),
    path("plans/new/", building.build, name="build-plan"),
    path("plans/<int:pk>/", plans.plan, name="plan"),
    path("plans/<int:pk>/redraft/", building.redraft, name="redraft-plan"),
    path("plans/<int:pk>/list.csv", plans.export, {"form": "csv"}, name="plan-csv"),
    path("plans/<int:pk>/list.xlsx", plans.export, {"form": "xlsx"}, name="plan-xlsx"),
    path("plans/<int:pk>/cases/", cases.act_on_cases, name="act-on-cases"),
    path("plans/<int:pk>/add/", cases.add_case, name="add-case"),
    path("plans/<int:pk>/submit/", steps.submit, name="submit-plan"),
    path("plans/<int:pk>/decide/", steps.decide, name="decide-plan"),
    path("plans/<int:pk>/discard/", steps.discard, name="discard-plan"),
    path("plans/<int:pk>/end/", steps.end_quarter, name="end-quarter"),
    path("dismissals/", dismissals.dismissals, name="dismissals"),
    path("dismissals/<int:pk>/overrule/", dismissals.overrule, name="overrule"),
]
