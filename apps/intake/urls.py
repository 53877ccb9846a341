from django.urls import path

from apps.intake import source_views, views

urlpatterns = [
    path("data/", views.data, name="data"),
    path("data/upload/", views.upload, name="upload"),
    path("data/upload/<int:pk>/", views.columns, name="columns"),
    path("data/summary/<int:pk>/", views.summary, name="import-summary"),
    path("data/summary/<int:pk>/load/", views.load, name="load"),
    path("data/summary/<int:pk>/rejects-<int:position>.csv", views.rejects, name="rejects"),
    path("data/import/<int:pk>/", views.batch, name="batch"),
    path("data/import/<int:pk>/withdraw/", views.withdraw, name="withdraw"),
    path("data/template/<slug:kind>.<slug:form>", views.template, name="template"),
    path("data/source/new/", source_views.source, name="new-source"),
    path("data/source/<int:pk>/", source_views.source, name="source"),
    path("data/mapping/<int:pk>/", views.saved_mapping, name="saved-mapping"),
]
