# SPDX-License-Identifier: GPL-2.0-only
"""A Django site with a slow view. It is a WSGI application, or with SECONDS a client of itself."""
import sys
import time

from django.conf import settings

settings.configure(
    ROOT_URLCONF=__name__, SECRET_KEY="test", ALLOWED_HOSTS=["*"],
    MIDDLEWARE=["django.middleware.security.SecurityMiddleware", "django.middleware.common.CommonMiddleware",
                "django.middleware.csrf.CsrfViewMiddleware"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}])

from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.template import Context, Template
from django.urls import path

application = get_wsgi_application()
PAGE = Template("{% for name in names %}<li>{{ name|title }} {{ forloop.counter }}</li>{% endfor %}")


def dedupe(names):
    seen = []
    for name in names:
        if name not in seen:
            seen.append(name)
    return seen


def index(request):
    names = dedupe([f"user {i % 600}" for i in range(1500)])
    return HttpResponse(PAGE.render(Context({"names": names[:150]})))


urlpatterns = [path("", index)]

if __name__ == "__main__":
    from django.test import Client

    client = Client()
    print("ready", flush=True)
    end = time.process_time() + float(sys.argv[1])
    while time.process_time() < end:
        client.get("/")
