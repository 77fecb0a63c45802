"""The words behind a headline's tone. An underscore joins the words of a phrase."""

from collections.abc import Iterator


def _forms(word: str) -> Iterator[str]:
    """Regular English endings. Forms that are not words do no harm: no headline has them."""
    first, joint, rest = word.partition("_")
    stems = {first, first.removesuffix("e"), first + first[-1]}
    forms = {first, first + "s", first + "es"}
    forms |= {stem + ending for stem in stems for ending in ("ed", "ing")}
    if first.endswith("y"):
        forms |= {first[:-1] + "ies", first[:-1] + "ied"}
    for form in forms if first.isascii() else (first,):
        yield form + joint + rest


def _weighted(weight: float, inflected: str, exact: str = "") -> dict[str, float]:
    words = [form for word in inflected.split() for form in _forms(word)]
    return dict.fromkeys((*words, *exact.split()), weight)


# Good or bad news in themselves.
TONES = {
    **_weighted(
        1,
        "approve award benefit breakthrough buyback impress opportunity outpace praise recover "
        "repurchase resolve reward shine succeed tailwind thrive triumph win winner",
        "a_buy all_time_high approval attractive bargain best better boom booming bright bull "
        "bulls buy_rating cheap compelling confidence confident favorable favorite good great "
        "healthy impressive momentum new_high optimism optimistic overweight partnership positive "
        "profitable promising record_high record_highs record_profit record_quarter "
        "record_revenue record_sales relief resilient robust solid strength strong stronger "
        "strongest success successful to_buy top_pick undervalued upbeat upside won "
        "利好 看好 盈利 获批 中标 回购 增持 分红 突破 强劲 稳健 复苏 回暖 向好 领先 受益 买入",
    ),
    **_weighted(
        2,
        "beat outperform upgrade exceed top_estimates top_expectations top_forecasts",
        "blowout bullish strong_buy better_than_expected above_expectations above_estimates "
        "超预期 超出预期 好于预期 扭亏 扭亏为盈 创新高 历史新高 涨停 预增",
    ),
    **_weighted(
        -1,
        "accuse ban challenge concern delay dispute disrupt doubt dump fear halt headwind hurt "
        "investigate lag lawsuit layoff lay_off outage penalty pressure probe problem rattle "
        "recall reject resign risk sanction setback shortage struggle sue suffer suspend tariff "
        "threat threaten trouble violate warn warning woe worry",
        "a_sell antitrust avoid bad bear bears bubble caution cautious deficit difficult "
        "disruption downside downturn expensive fined fines glut impairment investigation "
        "job_cuts laid_off litigation loser losers loss losses negative overvalued pessimism "
        "pessimistic poor recession risky scrutiny sell_rating short_seller slowdown sluggish "
        "strike to_sell trade_war turmoil uncertainty underweight weak weaker weakest weakness "
        "worse worst writedown "
        "利空 看空 亏损 减持 诉讼 起诉 调查 处罚 罚款 召回 裁员 风险 警示 疲软 低迷 承压 停产 "
        "违规 制裁 关税 担忧 卖出",
    ),
    **_weighted(
        -2,
        "breach default disappoint downgrade fail miss scandal underperform fall_short",
        "bankrupt bankruptcy bearish bloodbath crisis failure fell_short fraud insolvency "
        "delisting going_concern profit_warning record_low rout selloff sell_off "
        "worse_than_expected below_expectations below_estimates "
        "不及预期 低于预期 爆雷 暴雷 违约 退市 破产 造假 立案 跌停 创新低 预亏 预减",
    ),
    # Phrases that hide a word whose usual tone does not apply.
    **_weighted(0, "", "best_buy not_only not_just no_brainer risk_adjusted stress_test 风险投资"),
}

# A rise is good news and a fall is bad, unless what moves is a burden.
MOVES = {
    **_weighted(
        1,
        "accelerate boost climb expand gain grow hike improve increase jump lift mount raise "
        "rebound rise widen",
        "grew grown growth higher risen rose "
        "上涨 增长 上升 上调 提升 提高 增加 扩大 反弹 走高 收涨",
    ),
    **_weighted(2, "rally skyrocket soar spike surge", "大涨 暴涨 飙升 大增 激增"),
    **_weighted(
        -1,
        "cool cut decline decrease dip drop ease fade fall lose lower narrow reduce retreat shed "
        "shrink slide slip slow stall trim weaken",
        "fallen fell lost shrank slid slower "
        "下跌 下降 下滑 下调 减少 降低 收窄 放缓 回落 走低 收跌 缓解",
    ),
    **_weighted(
        -2,
        "collapse crash crater plummet plunge sink slash slump tumble",
        "sank sunk tanked tanks 大跌 暴跌 重挫 大降 锐减 跳水",
    ),
}
BURDENS = frozenset(
    "concern concerns cost costs debt defaults deficit expenses fear fears inflation layoffs "
    "loss losses pressure pressures rate rates risk risks tariff tariffs tax taxes tensions "
    "uncertainty unemployment volatility worries "
    "亏损 成本 费用 债务 负债 风险 通胀 关税 失业率 利率 担忧".split()
)
NEGATORS = frozenset(
    "no not never without unlikely cannot cant wont isnt arent doesnt dont didnt hasnt wasnt "
    "denies denied avoids averts dismisses dismissed fail_to fails_to failed_to "
    "不 未 没有 并未 未能 否认 无法".split()
)
CONCESSIONS = frozenset("despite although though even_as 尽管 虽然".split())
CONTRASTS = frozenset("but yet however 但 但是 然而".split())
# Words that end a clause, so that a move is not tied to a burden beyond them.
LINKS = frozenset("after amid and as on over while".split())
# Chinese words that only look negated.
FILLERS = frozenset("不断 不仅 不少 不同 未来".split())
