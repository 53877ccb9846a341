from django.urls import path

from apps.administration import views

urlpatterns = [
    path("users/", views.users, name="users"),
    path("users/new/", views.new_user, name="new-user"),
    path("users/<int:pk>/", views.edit_user, name="edit-user"),
    path("users/<int:pk>/password/", views.new_user_password, name="new-user-password"),
    path("offices/", views.offices, name="offices"),
    path("offices/<int:pk>/", views.offices, name="edit-office"),
    path("keys/", views.api_keys, name="keys"),
    path("keys/<int:pk>/revoke/", views.revoke_key, name="revoke-key"),
    path("settings/", views.settings, name="settings"),
    path("events/", views.event_log, name="events"),
]
