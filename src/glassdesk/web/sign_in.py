"""The only page for a visitor who is not signed in. It is plain HTML, and runs no script."""

import re
from html import escape
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from glassdesk.api.credentials import (
    SESSION_SECONDS,
    Access,
    Credentials,
    TooManyGuesses,
    cookie_name,
)
from glassdesk.api.gate import SIGN_IN
from glassdesk.web.assets import LOGO, LOGO_URL, styles
from glassdesk.web.preferences import HTML_LANGUAGES, preferences_of
from glassdesk.web.wording import Phrases

t = Phrases("sign_in")
SIGN_OUT = "/sign-out"
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")
_PRIVATE = {"Cache-Control": "no-store"}
_WRONG = t.later("That is not the operator's token. A printed link ends when its server stops.")
_WAIT = t.later("Too many wrong tokens. Wait a minute, then try again.")
_TEXTS = {
    "title": t.later("Sign in"),
    "why": t.later("This app can approve orders and change settings, so it needs the operator."),
    "label": t.later("Operator token"),
    "hint": t.later("Enter API_OPERATOR_TOKEN, or open the link that “glassdesk serve” printed."),
}
_PAGE = """<!doctype html>
<html lang="{language}" data-theme="{theme}">
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · glassdesk</title><link rel="icon" href="{icon}"><style>{styles}</style>
<main class="gd-sign-in">
<div class="gd-brand">{logo}glassdesk</div>
<form class="gd-card" method="post" action="{action}">
<h1>{title}</h1><p class="gd-muted">{why}</p>{problem}
<label>{label}<input name="token" type="password" autocomplete="current-password"
 maxlength="1000" aria-describedby="hint" required autofocus></label>
<input name="next" type="hidden" value="{next}">
<button class="gd-button gd-primary">{title}</button>
<p id="hint" class="gd-small gd-muted">{hint}</p>
</form></main></html>"""


def sign_in_routes(credentials: Credentials) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route(SIGN_IN, methods=["GET", "POST"])
    async def sign_in(request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode("latin-1")))
        given = dict(request.query_params) | form
        wanted = given["next"] if _OWN_PATH.fullmatch(given.get("next", "")) else "/"
        onwards = RedirectResponse(wanted, 303, _PRIVATE)
        if credentials.is_signed_in(request):
            return onwards
        if "token" not in given:
            return _page(request, wanted)
        try:
            if credentials.owner_of(given["token"].strip(), request) is not Access.OPERATOR:
                return _page(request, wanted, _WRONG, 401)
        except TooManyGuesses:
            return _page(request, wanted, _WAIT, 429)
        onwards.set_cookie(
            cookie_name(request),
            credentials.open_session(),
            max_age=SESSION_SECONDS,
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="lax",
        )
        return onwards

    @router.post(SIGN_OUT)
    async def sign_out(request: Request) -> Response:
        credentials.close_session(request)
        response = RedirectResponse(SIGN_IN, 303, _PRIVATE)
        response.delete_cookie(cookie_name(request))
        return response

    return router


def _page(request: Request, wanted: str, problem: str = "", status: int = 200) -> Response:
    preferred = preferences_of(request)

    def said(english: str) -> str:
        return escape(t.in_language(preferred.language, english))

    page = _PAGE.format(
        **{name: said(english) for name, english in _TEXTS.items()},
        problem=problem and f'<p class="gd-notice gd-bad" role="alert">{said(problem)}</p>',
        language=HTML_LANGUAGES[preferred.language],
        theme=preferred.theme,
        styles=styles("tokens", "base", "components", "sign_in"),
        icon=LOGO_URL,
        logo=LOGO,
        action=SIGN_IN,
        next=escape(wanted),
    )
    return HTMLResponse(page, status, _PRIVATE)
