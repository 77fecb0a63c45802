"""The ways out for a digest: a webhook and email."""

import html
import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate
from typing import Literal, Protocol

import httpx

from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line
from glassdesk.watch.ledger import Digest

TIMEOUT_SECONDS = 20
Security = Literal["starttls", "ssl", "none"]


class NotDelivered(Exception):
    """`may_have_arrived` is set where the answer was lost, so that nothing sends it again."""

    def __init__(self, reason: str, *, may_have_arrived: bool = False) -> None:
        super().__init__(one_line(redact(reason), 300))
        self.may_have_arrived = may_have_arrived


class Channel(Protocol):
    def send(self, digest: Digest) -> None: ...


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)  # such addresses hold their own key

    def send(self, digest: Digest) -> None:
        # Chat services read <…> in `text` as a link or a mention, and unescape these three.
        body = {"text": html.escape(digest["text"], quote=False), "mrkdwn": False, "digest": digest}
        headers = {"Idempotency-Key": digest["run_id"]}
        try:
            with httpx.stream(
                "POST", self.url, json=body, headers=headers, timeout=TIMEOUT_SECONDS
            ) as response:
                status = response.status_code
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise NotDelivered(
                f"The webhook cannot be reached ({error}). Check WATCH_WEBHOOK_URL."
            ) from error
        except httpx.HTTPError as error:
            raise NotDelivered(
                f"The webhook gave no answer ({type(error).__name__}).", may_have_arrived=True
            ) from error
        if not 200 <= status < 300:
            raise NotDelivered(
                f"The webhook answered HTTP {status}. Check WATCH_WEBHOOK_URL.",
                may_have_arrived=status == httpx.codes.GATEWAY_TIMEOUT,
            )


@dataclass(frozen=True)
class Email:
    host: str
    port: int
    security: Security
    sender: str
    recipients: tuple[str, ...]
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def send(self, digest: Digest) -> None:
        handed_over = False
        try:
            with closing(self._connect()) as server:
                if self.security == "starttls":
                    server.starttls(context=ssl.create_default_context())
                if self.user:
                    server.login(self.user, self.password or "")
                server.ehlo_or_helo_if_needed()
                handed_over = True
                refused = server.send_message(self._message(digest))
                with suppress(OSError):  # the server has it, whatever it says to the goodbye
                    server.quit()
        except (OSError, UnicodeError) as error:
            unanswered = isinstance(error, smtplib.SMTPServerDisconnected | TimeoutError)
            raise NotDelivered(
                f"The mail server at {self.host}:{self.port} failed ({error}). Check the SMTP_ "
                "settings.",
                may_have_arrived=handed_over and unanswered,
            ) from error
        if refused:
            raise NotDelivered(
                f"The mail server refused {', '.join(refused)} and took it for the others.",
                may_have_arrived=True,
            )

    def _connect(self) -> smtplib.SMTP:
        if self.security == "ssl":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_SECONDS)

    def _message(self, digest: Digest) -> EmailMessage:
        message = EmailMessage()
        message["Subject"] = digest["title"]
        message["From"] = self.sender
        message["To"] = ", ".join(self.recipients)
        message["Date"] = formatdate(localtime=True)
        message["Message-ID"] = f"<{digest['run_id']}@{self.sender.rpartition('@')[2]}>"
        message.set_content(digest["text"], cte="quoted-printable")
        return message
