"""Reads and changes the home folder's `.env` for the Settings page. No secret is handed out."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from glassdesk.core.env_file import env_text, env_values, read_env_file
from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line
from glassdesk.settings import Settings
from glassdesk.trading.policy import PROFILES
from glassdesk.wiring.configuration.catalogue import by_name, catalogue, profile_entries
from glassdesk.wiring.configuration.entries import Entry
from glassdesk.wiring.configuration.forms import MAX_VALUE_CHARS
from glassdesk.wiring.configuration.masking import MASK, masked_url
from glassdesk.wiring.configuration.rewriting import SAVING, Changes, rewritten, write_env
from glassdesk.wiring.doctor_findings import host_of
from glassdesk.wiring.doctor_settings import clashes


@dataclass(frozen=True)
class State:
    """Values are masked."""

    saved: str  # in the file that the page writes
    value: str  # in force
    origin: str  # of that value, or empty for the default
    outranked: bool  # whatever is saved, that value stays
    unreadable: bool


class EnvFile:
    def __init__(self) -> None:
        local = Path(".env")
        self._stronger = {"the environment": dict[str, str | None](os.environ)}
        self._stronger["./.env"] = read_env_file(local)
        self.path = Settings(self._stronger).home / ".env"
        if local.resolve() == self.path.resolve():
            del self._stronger["./.env"]

    def states(self, entries: list[Entry], in_force: Settings) -> dict[str, State]:
        saved, stronger = Settings({"": read_env_file(self.path)}), Settings(self._stronger)
        states, by_profile = {}, _by_profile(in_force)
        for entry in entries:
            above = stronger.find(entry.name) if entry.editable else None
            found = above or in_force.find(*entry.names) or by_profile.find(entry.name)
            states[entry.name] = State(
                shown_value(entry, saved.text(*entry.names)),
                shown_value(entry, found.value if found else None),
                found.origin if found else "",
                above is not None,
                found is not None and found.value != "" and not entry.form.accepts(found.value),
            )
        return states

    def save(self, typed: Mapping[str, str | None]) -> list[Entry]:
        """All or nothing. Returns those that changed.

        None removes a setting, and so does empty text, except that it keeps a secret.
        """
        known = by_name(catalogue())
        with SAVING:
            text = env_text(self.path)
            saved = Settings({"": env_values(text, self.path)})
            changes = _changes(typed, known, saved)
            if not changes:
                return []
            aliases = dict.fromkeys(alias for name in changes for alias in known[name].aliases)
            new_text = rewritten(text, {**aliases, **changes}, self.path)
            before, after = self._settings(text), self._settings(new_text)
            for name in changes:
                _keep_keys_at_their_host(known[name], known, typed, before, after)
            if new := [each for each in clashes(after) if each not in clashes(before)]:
                raise SettingsError(f"{new[0]} Nothing was saved.")
            write_env(self.path, new_text)
        return [known[name] for name in changes]

    def _settings(self, text: str) -> Settings:
        return Settings({**self._stronger, str(self.path): env_values(text, self.path)})


def shown_value(entry: Entry, value: str | None) -> str:
    if not value:
        return ""
    if entry.secret or (not entry.form.is_url and redact(value) != value):
        return MASK
    return masked_url(value) if entry.form.is_url else one_line(value, MAX_VALUE_CHARS)


def _by_profile(settings: Settings) -> Settings:
    limits = PROFILES.get((settings.text("RISK_PROFILE") or "").lower())
    entries = profile_entries(limits) if limits else []
    return Settings({"RISK_PROFILE": {each.name: each.default for each in entries}})


def _changes(typed: Changes, known: Mapping[str, Entry], saved: Settings) -> dict[str, str | None]:
    changes = {}
    for name, given in typed.items():
        entry = known.get(name)
        if entry is None or entry.name != name or not entry.editable:
            raise _refusal(one_line(name, 60), "can be changed only in the file.")
        old, value = saved.text(*entry.names), given and given.strip()
        kept = value == shown_value(entry, old) or (entry.secret and value == "")
        if not kept and (value or None) != old:
            changes[entry.name] = _checked(entry, value) if value else None
    return changes


def _checked(entry: Entry, value: str) -> str:
    """No refusal repeats the value, which may be a key in the wrong field."""
    if len(value) > MAX_VALUE_CHARS:
        raise _refusal(entry.name, f"takes at most {MAX_VALUE_CHARS:,} characters.")
    if not value.isprintable():
        raise _refusal(entry.name, "has a line break or an invisible character. Type it again.")
    if MASK[0] in value:
        raise _refusal(entry.name, "has a hidden part. To change it, type all of it again.")
    if not entry.form.accepts(value):
        raise _refusal(entry.name, f"must be {entry.form.expected}.")
    return value


def _keep_keys_at_their_host(
    address: Entry, known: Mapping[str, Entry], typed: Changes, before: Settings, after: Settings
) -> None:
    """Otherwise a key that cannot be read here could be sent to any server and read there."""

    def host(value: str | None) -> str:
        value = (value or address.default).strip()
        return (host_of(value) or value).lower()

    # What is typed may be outranked today, and in force tomorrow.
    values = (before.text(*address.names), after.text(*address.names), typed[address.name])
    if len(set(map(host, values))) == 1:
        return
    for key in (known[name] for name in address.carries):
        stored = after.find(*key.names)
        if stored and stored.value != (typed.get(key.name) or "").strip():
            step = "Type the key again, or remove it, and save both together."
            if not Path(stored.origin).is_absolute():
                step = f"That key is set in {stored.origin}, so change the address there too."
            raise _refusal(address.name, f"would send {stored.name} to another host. {step}")


def _refusal(name: str, problem: str) -> SettingsError:
    return SettingsError(f"{name} {problem}", {"setting": name})
