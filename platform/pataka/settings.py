"""One set of settings for both stacks. docs/deployment.md lists the variables that they read."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.utils.csp import CSP
from django.utils.functional import lazy

from pataka import installation, keys
from pataka.mail_server import mail_server
from pataka.object_store import object_store

installation.cache_compiled_code()

PATAKA_DATA = installation.data_folder()
keys.validate(PATAKA_DATA)
PATAKA_URL = installation.public_url()
MAX_UPLOAD_BYTES = 512 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # the protocol editor posts 200 questions at once

DEBUG = False
SECRET_KEY = lazy(keys.django_secret, str)()  # a key is made only once the data has been checked

INSTALLED_APPS = [
    "django.contrib.auth",  # first, so that our apps can replace its admin pages
    "django_otp",
    "django_otp.plugins.otp_totp",
    "django_otp.plugins.otp_static",
    "axes",
    "studies.jobs",
    "studies.access",
    "studies.staff",
    "studies.protocols",
    "studies.participants",
    "studies.recordings",
    "studies.experiments",
    "studies.importing",
    "studies.exporting",
    "studies.api",
    "studies.custody",
    "studies.portal",
    "studies.dashboards",
    "studies.demo",
    "django.contrib.admin",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "studies.api.middleware.api_urls",
    "studies.staff.middleware.StaffMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "pataka.urls"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
SESSION_COOKIE_AGE = 12 * 3600
PATAKA_REQUIRES_TWO_FACTOR = PATAKA_URL.startswith("https:") or bool(
    os.environ.get("DATABASE_URL", "").strip()
)
OTP_TOTP_ISSUER = "Pataka"

# One name at one address is locked, so neither a colleague nor a stranger can lock out a clinic.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "studies.access.limits.masked_address"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "access/locked.html"

SECURE_CSP: dict[str, list[str]] = {
    **{name: [CSP.NONE] for name in ("default-src", "base-uri", "frame-ancestors")},
    **{f"{kind}-src": [CSP.SELF] for kind in ("script", "style", "img", "font", "connect")},
    "media-src": [CSP.SELF, "blob:"],  # a take is played back before it is sent
    "form-action": [CSP.SELF],
}

LANGUAGE_CODE = "en"
LOCALE_PATHS = [PATAKA_DATA / "locale"]  # a lab's own translations of the participant's pages
TIME_ZONE = "UTC"
URLIZE_ASSUME_HTTPS = True  # for an address such as www.example.org in a study's texts

# Database and broker

_database: dict[str, Any]
if installation.address("DATABASE_URL", "postgresql", "postgres"):
    _database = dict(dj_database_url.parse(os.environ["DATABASE_URL"].strip()))
    _database["OPTIONS"] = {"connect_timeout": 5, **_database.get("OPTIONS", {})}
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(installation.private_file(PATAKA_DATA / installation.DATABASE_FILE)),
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            "PRAGMA secure_delete=ON",
            "transaction_mode": "IMMEDIATE",  # writers wait their turn instead of failing
            "timeout": 60,
        },
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

_redis = installation.address("REDIS_URL", "redis", "rediss")
REDIS_URL = _redis.geturl() if _redis else ""

# Email

_mail = mail_server(PATAKA_URL)
PATAKA_SENDS_EMAIL = _mail is not None
MAILERS: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "studies.participants.outbox.RefusingBackend"}
}
if _mail:
    DEFAULT_FROM_EMAIL = _mail.sender
    MAILERS["default"] = {
        "BACKEND": "studies.participants.smtp.EmailBackend",
        "OPTIONS": {
            "host": _mail.host,
            "port": _mail.port,
            "username": _mail.user,
            "password": _mail.password,
            "use_tls": _mail.scheme == "smtp+tls",
            "use_ssl": _mail.scheme == "smtps",
            "timeout": 15,
        },
    }

# Files

MEDIA_ROOT = PATAKA_DATA / "files"  # no address serves it: a view checks access, then streams
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "pataka.storage.EncryptedStorage"},
    "raw": object_store() or {"BACKEND": "pataka.storage.DurableFolder"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parents[1]  # wheel, checkout
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

# The public address

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _host := urlsplit(PATAKA_URL).hostname:
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS = [PATAKA_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PATAKA_URL.startswith("https:")
SECURE_REDIRECT_EXEMPT = ["^health$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = SECURE_SSL_REDIRECT

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "pataka.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},  # its warnings quote addresses, and links hold tokens
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # any scanner sets it off
        "axes": {"level": "ERROR"},  # the audit trail has the failed sign-ins
        "waitress.queue": {"level": "ERROR"},
    },
}
