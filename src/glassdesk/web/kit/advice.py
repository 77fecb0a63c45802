"""A message's next step is worded for the command line. A page names its own controls instead."""

import re

_IN_A_PAGES_WORDS = {
    # Models and their cost
    r"use `--model rules`": "choose the model “rules”",
    r"(?<=[Ss]et MODEL_NAME) or pass --model": " in Settings",
    r"设置 MODEL_NAME 或使用 --model": "在“设置”中填写 MODEL_NAME",
    r"resume with --no-max-cost": "resume without the limit",
    r"Resume it with --no-max-cost": "Resume it without the limit",
    r" Resume it with a higher --max-cost\.": "",
    r"--max-cost(?= takes)": "The cost limit",
    r"Add --pull, or run": "Run",
    # Dates
    r"with --as-of (\d{4}-\d\d-\d\d)": r"by setting “As of” to \1",
    r"用 --as-of (\d{4}-\d\d-\d\d) ": r"把“截至日期”设为 \1 ",
    r"use `--as-of`": "set “As of” under Options",
    r"使用 `--as-of`": "在“选项”中填写“截至日期”",
    r"^--as-of (.{1,60}) is not a date\..*": r"“As of” cannot be \1. Choose another day.",
    # Data
    r"with `glassdesk data import`(?: or `data fetch`)?": "by an import in Settings",
    r"可用 `glassdesk data import` ": "可在“设置”中",
    r"`glassdesk demo`": "`glassdesk demo --web`",
    # Runs
    r"run `glassdesk analyze \S{1,30}`": "use the Research page",
    r"with `glassdesk analyze \S{1,30}`": "on the Research page",
    r"`glassdesk analyze` gives": "The Research page gives",
    r"(?:运行|用) `glassdesk analyze \S{1,30}` ?": "使用“研究”页面",
    r"`glassdesk analyze` ": "“研究”页面",
    r"`ask` places no orders\. Use .{1,80}--propose`": (
        "Ask places no orders. Analyse the company, and propose the order from its result"
    ),
    r"`ask` 不能下单。.{1,80}--propose`": "提问不能下单。请先分析这家公司，再从结果页提议订单",
    r"`glassdesk tool get_indicators` gives them": "An analysis on the Research page has them",
    r"请使用 `glassdesk tool get_indicators`": "请在“研究”页面做一次分析",
    r" in another process\. Wait for it, or stop it with `glassdesk runs cancel \w+`": (
        ". Wait for it, or open it and stop it"
    ),
    # Contests
    r", or add --forward to wait for them": "",
    r"To play the days as they arrive, add --forward": "Choose days that have passed",
    r"run the contest with --fresh": "start a new contest",
    r"which --json lists": "which the replay file lists",
    # Accounts and the watchlist
    r"`glassdesk broker status` says how": "Add one in Settings, under Brokers",
    r"with `glassdesk account deposit \d+`": "on the Portfolio page",
    r" See `glassdesk (?:approvals|watch|runs) list`\.": "",
    r" Make room with `glassdesk watch remove`": " Remove some first",
    # What only a command can do
    r"`(glassdesk [^`\n]{1,80})`": r"“\1”",
}


def for_a_page(message: str) -> str:
    for pattern, words in _IN_A_PAGES_WORDS.items():
        message = re.sub(pattern, words, message)
    return message
