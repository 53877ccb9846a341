from django.urls import path

from apps.casework.views import cases, firms, lists

urlpatterns = [
    path("declarations/", lists.flagged, name="flagged"),
    path("declarations/reviews/", lists.reviews, name="reviews"),
    path("declarations/firm/<int:pk>/", firms.firm, name="firm"),
    path("declarations/firm/<int:pk>/act/", firms.act, name="act-on-firm"),
    path("cases/", cases.my_cases, name="my-cases"),
    path("cases/<int:pk>/open/", cases.open_case, name="open-case"),
    path("cases/<int:pk>/outcome/", cases.record_outcome, name="record-outcome"),
    path("cases/<int:pk>/take-back/", cases.take_back, name="take-back-audit"),
]
