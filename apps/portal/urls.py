from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from apps.core.access import NO_LOGIN, allow
from apps.portal import metrics, views

# The endpoints ask for a key in place of a login. The schema and its page hold no data.
without_login = allow(NO_LOGIN)
docs = SpectacularSwaggerSplitView.as_view(url_name="api-schema")

urlpatterns = [
    path("api/v1/score/", without_login(views.Single.as_view()), name="api-score"),
    path("api/v1/score/batch/", without_login(views.Several.as_view()), name="api-batch"),
    re_path(r"^api/v1/score(?:/batch)?$", without_login(views.with_slash), name="api-slash"),
    path("api/v1/schema/", without_login(SpectacularAPIView.as_view()), name="api-schema"),
    path("api/v1/docs/", without_login(docs), name="api-docs"),
    path("metrics", metrics.metrics, name="metrics"),
]
