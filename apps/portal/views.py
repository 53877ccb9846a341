"""The two endpoints."""

import time
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, status
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.portal import metrics, schema
from apps.portal.filing import Answer, Contended, file_declarations
from apps.portal.parsing import BATCH_BYTES, FILING_BYTES, MOST_FILINGS, TooLarge, read_body
from apps.portal.terms import Terms, terms_of
from apps.portal.throttling import KeyThrottle


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Terms]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer" or not (terms := terms_of(secret.strip())):
            raise exceptions.AuthenticationFailed(
                "Send a valid key as `Authorization: Bearer KEY`."
            )
        return None, terms

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasKey(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.auth, Terms)


class FilingView(APIView):
    authentication_classes = [KeyAuthentication]
    permission_classes = [HasKey]
    throttle_classes = [KeyThrottle]
    http_method_names = ["post"]

    def dispatch(self, request: Any, *args: Any, **options: Any) -> Any:
        start = time.perf_counter()
        response = super().dispatch(request, *args, **options)
        kind = metrics.REQUESTS.labels(request.resolver_match.url_name, response.status_code)
        kind.observe(time.perf_counter() - start)
        return response

    def handle_exception(self, exc: Exception) -> Response:
        if not isinstance(exc, OperationalError | InterfaceError | Contended):
            return super().handle_exception(exc)
        connection.close()
        return Response(
            {"detail": "The filing could not be stored just now. Send it again."},
            status.HTTP_503_SERVICE_UNAVAILABLE,
            headers={"Retry-After": "1"},
        )

    def answers(self, filings: list[Any]) -> list[Answer]:
        explained = self.request.query_params.get("reasons", "").lower() in ("true", "1", "yes")
        answers = file_declarations(filings, self.request.auth, explained=explained)
        for code, body in answers:
            metrics.FILINGS.labels(code, body["action"] if status.is_success(code) else "").inc()
        return answers


class Single(FilingView):
    @extend_schema(**schema.SINGLE)
    def post(self, request: Request) -> Response:
        ((code, body),) = self.answers([read_body(request._request, FILING_BYTES)])
        return Response(body, code)


class Several(FilingView):
    @extend_schema(**schema.BATCH)
    def post(self, request: Request) -> Response:
        if not isinstance(filings := read_body(request._request, BATCH_BYTES), list):
            raise exceptions.ParseError("The body must be a list of declarations.")
        if len(filings) > MOST_FILINGS:
            raise TooLarge(f"A batch holds at most {MOST_FILINGS:,} declarations.")
        return Response(
            [
                {"status": code} | ({"errors": body} if status.is_client_error(code) else body)
                for code, body in self.answers(filings)
            ]
        )


@csrf_exempt
def with_slash(request: HttpRequest) -> HttpResponse:
    """Clients follow Django's usual 301 with a GET."""
    return redirect(
        request.get_full_path(force_append_slash=True), permanent=True, preserve_request=True
    )
