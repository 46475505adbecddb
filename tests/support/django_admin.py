"""Django's admin over its own flat pages, which stand for articles."""

import os
import subprocess
import sys

from tests.support.applications import ADMIN, HOST, PASSWORD, Application

_SETTINGS = f"""
SECRET_KEY, DEBUG, SITE_ID, ALLOWED_HOSTS = "only-for-tests", True, 1, ["{HOST}"]
ROOT_URLCONF, STATIC_URL = "site_urls", "/static/"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES = dict(default=dict(ENGINE="django.db.backends.sqlite3", NAME="site.sqlite"))
APPS = "admin auth contenttypes sessions messages staticfiles sites flatpages"
INSTALLED_APPS = ["django.contrib." + it for it in APPS.split()]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
ENGINE = "django.template.backends.django.DjangoTemplates"
TEMPLATES = [dict(BACKEND=ENGINE, APP_DIRS=True, OPTIONS=dict(context_processors=PROCESSORS))]
"""
_URLS = """
from django.contrib import admin
from django.urls import path
urlpatterns = [path("admin/", admin.site.urls)]
"""
_CONTENT = """
from django.contrib.auth.models import User
from django.contrib.flatpages.models import FlatPage
from django.core.management import call_command
call_command("migrate", verbosity=0)
User.objects.create_superuser({admin!r}, password={password!r})
for number in range(1, {count} + 1):
    FlatPage.objects.create(url=f"/{{number}}/", title=f"Article {{number}}", content="Words")
"""


class DjangoAdmin(Application):
    login_path = "/admin/login/?next=/admin/"

    def __init__(self, folder, articles):
        super().__init__(folder)
        self.database = folder / "site.sqlite"
        self.fields = {"username": ADMIN, "password": PASSWORD}
        self.articles = [f"/admin/flatpages/flatpage/{it + 1}/change/" for it in range(articles)]
        (folder / "site_settings.py").write_text(_SETTINGS)
        (folder / "site_urls.py").write_text(_URLS)
        django = [sys.executable, "-m", "django"]
        place = {"cwd": folder, "env": os.environ | {"DJANGO_SETTINGS_MODULE": "site_settings"}}
        script = _CONTENT.format(admin=ADMIN, password=PASSWORD, count=articles)
        subprocess.run([*django, "shell", "-v0", "-c", script], check=True, **place)
        self.start([*django, "runserver", "--noreload", f"127.0.0.1:{self.port}"], **place)

    def content(self):
        tables = [it for (it,) in self.rows("select name from sqlite_master where type = 'table'")]
        return {it: self.rows(f"select * from {it}") for it in tables}

    def end_sessions(self):
        self.rows("delete from django_session")
