import asyncio

import pytest

from glassdesk.app import App
from glassdesk.watch.channels import Webhook
from glassdesk.watch.request import CheckOptions
from tests.support.cli import data_of, error_of, run
from tests.support.watching import check, july, mail_server, self_signed, watched, webhook_server

DIP = {july(16): (100, 100, 89, 100)}
KEY = "a-key-in-the-path"


@pytest.fixture
def hook(monkeypatch):
    with webhook_server() as server:
        monkeypatch.setenv("WATCH_WEBHOOK_URL", f"http://127.0.0.1:{server.port}/{KEY}")
        yield server


@pytest.fixture
def mail(monkeypatch):
    with mail_server() as server:
        monkeypatch.setenv("WATCH_EMAIL_TO", "one@example.com, two@example.com")
        monkeypatch.setenv("SMTP_HOST", "127.0.0.1")
        monkeypatch.setenv("SMTP_PORT", str(server.port))
        monkeypatch.setenv("SMTP_SECURITY", "none")
        yield server


def statuses(result):
    return {each["channel"]: each["status"] for each in result["deliveries"]}


def test_only_news_is_sent_and_a_models_words_stay_text(model, hook, mail):
    watched(model, "ACME", DIP, summary="<!channel> [red]Up\n\nFacts\n- \x1b[2J to $777.70 {day}")

    assert check(july(15))["deliveries"] == []
    digest = check(july(16), "--lang", "zh")

    assert statuses(digest) == {"email": "sent", "webhook": "sent"}
    (posted,), (message,) = hook.received, mail.received
    assert (posted["key"], posted["digest"]["text"]) == (digest["run_id"], digest["text"])
    assert "&lt;!channel&gt;" in posted["text"]
    assert message["Subject"] == "自选股 2025-07-16：ACME 有变化"
    assert message.get_content_type() == "text/plain"
    assert message.get_content().splitlines() == digest["text"].splitlines()
    shown = run("watch", "digest", "--lang", "en").stdout
    assert (
        "<!channel> [red]Up Facts - [2J to $777.70 {day} Unverified figures: 2, $777.70." in shown
    )


def test_a_failed_delivery_is_reported_and_made_up_for(model, hook, mail):
    watched(model, "ACME", DIP)
    hook.answer, mail.answer = 503, 451

    failed = check(july(16))

    assert statuses(failed) == {"email": "failed", "webhook": "failed"}
    assert "HTTP 503" in run("watch", "digest").stdout
    assert KEY not in str(failed)
    hook.answer = 200
    assert error_of("watch", "send")["code"] == "not_delivered"
    mail.answer = 250
    assert check(july(17))["quiet"]
    assert statuses(data_of("runs", "show", failed["run_id"])) == {
        "email": "sent",
        "webhook": "sent",
    }
    assert (len(hook.received), len(mail.received)) == (1, 1)


def test_a_digest_that_may_have_arrived_goes_again_only_on_request(model, hook, mail):
    watched(model, "ACME", DIP)
    hook.answer = mail.answer = None

    lost = check(july(16))
    hook.answer, mail.answer = 200, 250
    check(july(17))

    assert statuses(lost) == {"email": "unknown", "webhook": "unknown"}
    assert (len(hook.received), len(mail.received)) == (1, 1)
    assert statuses(data_of("watch", "send", lost["run_id"]))["webhook"] == "sent"


def test_a_crash_while_sending_sends_no_second_time(hook, monkeypatch):
    monkeypatch.setenv("WATCH_SEND_QUIET", "true")
    watch, send = App().watch, Webhook.send
    run_id = watch.enqueue(CheckOptions())
    with monkeypatch.context() as patch:
        patch.setattr(Webhook, "send", lambda *arguments: (send(*arguments), 1 / 0))
        with pytest.raises(ZeroDivisionError):
            asyncio.run(watch.play(run_id))

    assert statuses(asyncio.run(watch.play(run_id))) == {"webhook": "unknown"}
    assert len(hook.received) == 1


def test_a_password_goes_only_over_tls_to_a_trusted_server(mail, monkeypatch, tmp_path):
    monkeypatch.setenv("SMTP_USER", "me@example.com")
    monkeypatch.setenv("SMTP_PASSWORD", "not-a-real-one")
    monkeypatch.delenv("SMTP_SECURITY")
    monkeypatch.setenv("WATCH_SEND_QUIET", "true")

    (delivery,) = data_of("watch", "check")["deliveries"]

    assert (delivery["status"], mail.received) == ("failed", [])
    assert "STARTTLS" in delivery["error"]
    mail.tls = self_signed(tmp_path / "mail.pem")
    assert "CERTIFICATE_VERIFY_FAILED" in error_of("watch", "send")["message"]
    assert mail.logins == []
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mail.pem"))
    assert statuses(data_of("watch", "send")) == {"email": "sent"}
    assert mail.logins == [[b"me@example.com", b"not-a-real-one"]]
    assert mail.received[0]["From"] == "me@example.com"


@pytest.mark.parametrize(
    ("name", "value", "blamed"),
    [
        ("WATCH_WEBHOOK_URL", "no address at all", "WATCH_WEBHOOK_URL"),
        ("WATCH_EMAIL_TO", "a@example.com\nBcc: b@example.com", "WATCH_EMAIL_TO"),
        ("SMTP_USER", "me", "SMTP_SECURITY"),
        ("WATCH_MAX_COST", "lots", "WATCH_MAX_COST"),
    ],
)
def test_a_wrong_setting_stops_the_check_before_it_begins(mail, monkeypatch, name, value, blamed):
    monkeypatch.setenv(name, value)

    assert error_of("watch", "check")["data"] == {"setting": blamed}
    assert data_of("runs", "list")["runs"] == []
