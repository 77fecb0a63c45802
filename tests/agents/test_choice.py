import pytest

from glassdesk.agents.choice import Prices, choose_model
from glassdesk.agents.turns import ModelUnusable
from glassdesk.core.errors import SettingsError, UsageError
from glassdesk.settings import Settings


def choose(spec=None, **values):
    return choose_model(spec, Settings({"the test": values}).text)


@pytest.mark.parametrize(
    ("spec", "provider", "name", "url"),
    [
        ("gpt-4o-mini", "openai", "gpt-4o-mini", "http://gateway/v1"),
        ("anthropic/claude-3.7", "openai", "anthropic/claude-3.7", "http://gateway/v1"),
        ("llama3:8b", "openai", "llama3:8b", "http://gateway/v1"),
        ("openai:rules", "openai", "rules", "http://gateway/v1"),
        ("ollama:granite4:3b", "ollama", "granite4:3b", "http://box:11434/v1"),
        ("Anthropic:claude", "anthropic", "claude", "https://api.anthropic.com"),
        ("openrouter:a/b:free", "openrouter", "a/b:free", "https://openrouter.ai/api/v1"),
        ("deepseek:deepseek-chat", "deepseek", "deepseek-chat", "https://api.deepseek.com"),
    ],
)
def test_a_name_picks_its_provider(spec, provider, name, url):
    addresses = {
        "OPENAI_API_BASE": "http://gateway/v1/chat/completions",
        "OLLAMA_BASE_URL": "http://box:11434/",
    }
    model = choose(spec, MODEL_NAME="other", **addresses)
    assert (model.label, model.provider, model.name, model.base_url) == (spec, provider, name, url)


def test_without_a_model_name_nothing_is_spent():
    assert (choose().is_rules, choose().note) == (True, None)
    with_key = choose(OPENAI_API_KEY="sk-choice-test")
    assert with_key.is_rules
    assert "MODEL_NAME" in with_key.note
    assert choose(MODEL_NAME="gpt-4o").name == "gpt-4o"
    assert choose("rules", MODEL_NAME="gpt-4o").is_rules


def test_a_key_goes_to_its_own_provider_only_and_is_never_shown():
    assert "sk-choice-test" not in repr(choose("gpt-4o", OPENAI_API_KEY="sk-choice-test"))
    assert choose("deepseek:chat", OPENAI_API_KEY="sk-choice-test").api_key is None


@pytest.mark.parametrize(
    ("spec", "values", "setting"),
    [
        ("gpt-4o", {}, "OPENAI_API_KEY"),
        ("google:gemini", {}, "GOOGLE_API_KEY"),
        ("gpt-4o", {"OPENAI_API_KEY": "“sk-pasted”"}, "OPENAI_API_KEY"),
        ("local", {"OPENAI_BASE_URL": "localhost:8080"}, "OPENAI_BASE_URL"),
        ("local", {"OPENAI_BASE_URL": "http://localhost:port"}, "OPENAI_BASE_URL"),
    ],
)
def test_the_check_names_the_setting(spec, values, setting):
    model = choose(spec, **values)
    with pytest.raises(ModelUnusable, match=setting):
        model.check()


def test_stated_prices_and_limits():
    model = choose("m", MODEL_INPUT_PRICE="1.5", MODEL_OUTPUT_PRICE="0", MODEL_TIMEOUT="30")
    assert (model.prices, model.timeout) == (Prices(1.5, 0, 1.5), 30)
    for bad in ({"MODEL_INPUT_PRICE": "1"}, {"MODEL_TIMEOUT": "nan"}, {"MODEL_MAX_TOKENS": "x"}):
        with pytest.raises(SettingsError, match=next(iter(bad))):
            choose("m", **bad)
    with pytest.raises(UsageError):
        choose("ollama:")
