"""A real Django site, with an admin login, PDFs, a CSV export and a REST API behind short JWTs.

python -m tests.support.invoices FOLDER PORT TOKEN_SECONDS
"""

import contextlib
import csv
import datetime
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.pdfs import pdf_of
from tests.support.programs import ROOT, free_port, running

EXAMPLES = ROOT / "examples/invoices"
PASSWORD = "Harbour-pass-1234"
# The start of every token that the site gives: {"alg":"HS256","typ":"JWT"} in Base64.
TOKEN_START = b"eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"
_random = random.Random(2)
INVOICES = [
    {
        "id": number,
        "number": f"{number:05d}",
        "customer": _random.choice(["Müller & Söhne", "Ship's; Stores", "=Acme", "東京商事"]),
        "total": f"{_random.uniform(-50, 20000):.2f}",
        "paid": _random.random() < 0.5,
        "notes": _random.choice([None, "line one\nline two", 'a "rush" order']),
    }
    for number in range(1, 251)
]
PDFS = {
    each["number"]: f"Invoice {each['number']}\ntotal {each['total']}" for each in INVOICES[:30]
}
urlpatterns = []


class InvoiceSite:
    def __init__(self, port, log):
        self.url = f"http://127.0.0.1:{port}"
        self._log = log

    def count(self, text):
        """How many lines of the request log hold this."""
        return self._log.read_text().count(text)


@contextlib.contextmanager
def invoice_site(folder, token_seconds=8):
    pytest.importorskip("rest_framework_simplejwt")
    port, log = free_port(), folder / "requests.log"
    command = [sys.executable, "-m", __name__, folder, port, token_seconds]
    with (
        log.open("w") as file,
        running(command, port, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=file),
    ):
        yield InvoiceSite(port, log)


def own_fields(records):
    """The records without what Fyke adds, in the order of their numbers."""
    own = ({name: value for name, value in each.items() if name[0] != "_"} for each in records)
    return sorted(own, key=lambda each: each["number"])


def check_documents(records, folder):
    """What documents.yaml must give. Paths in the records are relative to `folder`."""
    documents, export = (
        own_fields(each for each in records if each["_table"] == table)
        for table in ("documents", "export")
    )
    assert [(each["number"], each["text"]) for each in documents] == list(PDFS.items())
    assert [each["total"] for each in documents] == [float(i["total"]) for i in INVOICES[:30]]
    for each in documents:
        assert Path(folder, each["file"]).read_bytes() == pdf_of(each["text"])
    assert export == [
        {name: None if value is None else str(value) for name, value in each.items()}
        for each in INVOICES
    ]


def _configure(folder, token_seconds):
    import django
    from django.conf import settings

    contrib = ("admin", "auth", "contenttypes", "sessions", "messages")
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
    ]
    settings.configure(
        SECRET_KEY="a key for this test site alone, long enough for HS256",
        DEBUG=True,
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS=[*(f"django.contrib.{each}" for each in contrib), "rest_framework"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db"}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        SIMPLE_JWT={"ACCESS_TOKEN_LIFETIME": datetime.timedelta(seconds=token_seconds)},
        REST_FRAMEWORK={
            "DEFAULT_AUTHENTICATION_CLASSES": [
                "rest_framework_simplejwt.authentication.JWTAuthentication"
            ],
            "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
            "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
            "PAGE_SIZE": 5,
        },
    )
    django.setup()


def _routes():
    from django.contrib import admin
    from django.contrib.admin.views.decorators import staff_member_required as staff
    from django.http import HttpResponse
    from django.urls import path
    from rest_framework.generics import GenericAPIView
    from rest_framework_simplejwt.views import TokenObtainPairView

    class Invoices(GenericAPIView):
        def get(self, request):
            return self.get_paginated_response(self.paginate_queryset(INVOICES))

    def documents(request):
        return HttpResponse("".join(f"<li><a href=/media/{n}.pdf>{n}</a>" for n in PDFS))

    def document(request, number):
        return HttpResponse(pdf_of(PDFS[number]), content_type="application/pdf")

    def export(request):
        response = HttpResponse("\ufeff", content_type="application/vnd.ms-excel")
        writer = csv.DictWriter(response, INVOICES[0], delimiter=";")
        writer.writeheader()
        writer.writerows(INVOICES)
        return response

    return [
        path("admin/", admin.site.urls),
        path("api/token/", TokenObtainPairView.as_view()),
        path("api/invoices/", Invoices.as_view()),
        path("documents/", staff(documents)),
        path("media/<number>.pdf", staff(document)),
        path("export.csv", staff(export)),
    ]


def _serve(folder, port, token_seconds):
    _configure(folder, float(token_seconds))
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application

    urlpatterns.extend(_routes())
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin", "", PASSWORD)
    run("127.0.0.1", int(port), get_wsgi_application(), threading=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
