from django.urls import path

from apps.casework import views

urlpatterns = [
    path("declarations/", views.flagged, name="flagged"),
    path("declarations/reviews/", views.reviews, name="reviews"),
    path("declarations/firm/<int:pk>/", views.firm, name="firm"),
    path("declarations/firm/<int:pk>/act/", views.act, name="act-on-firm"),
    path("cases/", views.my_cases, name="my-cases"),
    path("cases/<int:pk>/open/", views.open_case, name="open-case"),
    path("cases/<int:pk>/outcome/", views.record_outcome, name="record-outcome"),
]
