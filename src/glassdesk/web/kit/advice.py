"""A message's next step is worded for the command line. A page names its own controls instead."""

import re

_IN_A_PAGES_WORDS = {
    r"use `--model rules`": "choose the model “rules”",
    r"(?<=[Ss]et MODEL_NAME) or pass --model": " in Settings",
    r"设置 MODEL_NAME 或使用 --model": "在“设置”中填写 MODEL_NAME",
    r"resume with --no-max-cost": "resume without the limit",
    r"Resume it with --no-max-cost": "Resume it without the limit",
    r" Resume it with a higher --max-cost\.": "",
    r"with --as-of (\d{4}-\d\d-\d\d)": r"by setting “As of” to \1",
    r"用 --as-of (\d{4}-\d\d-\d\d) ": r"把“截至日期”设为 \1 ",
    r"`glassdesk broker status` says how": "Add one in Settings, under Brokers",
    r", or add --forward to wait for them": "",
    r"with `glassdesk data import`(?: or `data fetch`)?": "by an import in Settings",
    r"with `glassdesk account deposit \d+`": "on the Portfolio page",
    r" See `glassdesk (?:approvals|watch|runs) list`\.": "",
    r" Make room with `glassdesk watch remove`": " Remove some first",
    r"`(glassdesk [^`\n]{1,80})`": r"“\1”",
}


def for_a_page(message: str) -> str:
    for pattern, words in _IN_A_PAGES_WORDS.items():
        message = re.sub(pattern, words, message)
    return message
