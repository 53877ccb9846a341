from django.urls import path

from apps.intake.views import imports, sources, uploading

urlpatterns = [
    path("data/", imports.data, name="data"),
    path("data/upload/", uploading.upload, name="upload"),
    path("data/upload/<int:pk>/", uploading.columns, name="columns"),
    path("data/summary/<int:pk>/", imports.summary, name="import-summary"),
    path("data/summary/<int:pk>/load/", imports.load, name="load"),
    path("data/summary/<int:pk>/rejects-<int:position>.csv", imports.rejects, name="rejects"),
    path("data/import/<int:pk>/", imports.batch, name="batch"),
    path("data/import/<int:pk>/withdraw/", imports.withdraw, name="withdraw"),
    path("data/template/<slug:kind>.<slug:form>", uploading.template, name="template"),
    path("data/source/new/", sources.source, name="new-source"),
    path("data/source/<int:pk>/", sources.source, name="source"),
    path("data/source/<int:pk>/delete/", sources.delete, name="delete-source"),
    path("data/mapping/<int:pk>/", uploading.saved_mapping, name="saved-mapping"),
    path("data/mapping/<int:pk>/delete/", uploading.delete_mapping, name="delete-mapping"),
    path("data/doubts/", imports.doubts, name="doubts"),
]
