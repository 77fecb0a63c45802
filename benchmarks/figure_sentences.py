"""Report-like sentences, model-written and model-labelled. One a line; `¶` is a line break.

`{name}` is a figure from the evidence, `{name:up/down}` one whose sign is put in words, and
`{?unit}` one that the evidence does not hold. Every other number is labelled as no claim.
"""

# ruff: noqa: E501

TUNING = """
Trailing revenue is {revenue_ttm}, {revenue_growth:up/down} on the year.
The company earned {net_income_ttm} on sales of {revenue_ttm} in the twelve months to March 29, 2025.
Gross margin of {gross_margin} and net margin of {net_margin} point to pricing power.
A {gross_margin} gross margin and a {operating_margin} operating margin are hard to match.
Gross, operating and net margins were {gross_margin}, {operating_margin} and {net_margin} respectively.
It generated {free_cash_flow_ttm} of free cash flow, against total debt of {total_debt}.
- **Diluted EPS (TTM):** {eps_ttm}
At {pe} earnings and {ps} sales, the shares are not cheap.
The stock closed at {price} on 2025-06-02, for a market cap of {market_cap}.
Price sits near the 50-day moving average ({sma_50}) and the 200-day ({sma_200}).
RSI(14) is {rsi_14}, so the usual 70 overbought line matters little.
The shares are {return_3m:up/down} over three months and {return_1y:up/down} over the past year.
The 1-month return is {return_1m}.
The 52-week high is {high_52w} and the 52-week low is {low_52w}.
Inflation runs at {inflation}, with unemployment at {unemployment} and the policy rate at {interest_rate}.
With a beta of {beta} and annualised volatility of {historical_volatility}, size matters.
The VIX stands at {vix}.
Composite sentiment is {composite} on a scale of -1 to 1.
| Metric | Value |¶|---|---|¶| Revenue (TTM) | {revenue_ttm} |¶| P/E | {pe} |¶| ROE | {roe} |
| P/E | P/B | EV/EBITDA |¶|---|---|---|¶| {pe} | {pb} | {ev_ebitda} |
Debt-to-equity is {debt_to_equity}, with {cash} in cash.
Management pledged {news_pledge} for new plants, and faces a {news_tariff} tariff.
Regulators fined it {news_fine} in Q2 2025.
One broker's price target of {news_target} looks generous.
Enter near $198, with a stop at $187.50 and a 12-month target of $235, since free cash flow is {free_cash_flow_ttm}.
We would cut the position to 3% if gross margin falls below 42%; it is {gross_margin} today.
Services revenue reached {?USD} last quarter.
Customer retention is {?ratio}, the best in the industry.
China accounts for {?ratio} of the business.
Analysts' consensus target of {?USD/share} suggests more to come.
Morgan Stanley raised its target to {?USD/share}.
Peers trade at {?multiple} forward earnings.
We set a stop at $185 because insiders sold {?USD} of stock.
Wearables grew {?ratio}.
The addressable market is worth {?USD}.
## 2. Valuation¶1. The 10-K for FY2024 and the Form 4 of May 12 add little.¶2) See Item 2.02 of the 8-K.
The iPhone 16 and iOS 18.4 launched before the S&P 500 peaked at 4:00 pm on 19 February.
Confidence: 65%. Position size: 4% of the portfolio. Horizon: 6-12 months.
In round 2, I put a 30% probability on the bear case, with 15% downside.
An RSI above 70 or a close below $180 would invalidate the view.
See https://example.com/news/2025/4417?id=93 for 0700.HK and 600036.SH.
### What would change our view¶- Revenue growth below 2%¶- P/E above 45
过去十二个月营收为{revenue_ttm}，同比{revenue_growth:增长/下降}。
公司净利润{net_income_ttm}，自由现金流{free_cash_flow_ttm}。
毛利率{gross_margin}、净利率{net_margin}，盈利能力突出。
毛利率和营业利润率分别为{gross_margin}和{operating_margin}。
截至2025年6月2日，股价收于{price}，总市值{market_cap}。
市盈率为{pe}，市净率为{pb}。
50日均线位于{sma_50}，200日均线位于{sma_200}。
RSI(14)为{rsi_14}，未触及70的超买线。
近三个月股价{return_3m:上涨/下跌}。
通胀率为{inflation}，失业率为{unemployment}。
| 指标 | 数值 |¶|---|---|¶| 每股收益 | {eps_ttm} |¶| 总债务 | {total_debt} |
公司面临{news_tariff}的关税威胁，并被罚款{news_fine}。
建议在198美元附近建仓，止损位185美元，目标价235美元，当前贝塔为{beta}。
服务业务收入达到{?USD}。
大中华区占比约{?ratio}。
分析师一致目标价为{?USD/share}。
客户留存率高达{?ratio}。
第2轮辩论：置信度70%，仓位不超过5%，持有期3至6个月。
若毛利率跌破42%，或股价低于180美元，则推翻判断。
1、招商银行（600036）2024年第3季度跑赢沪深300指数。
Acme is a cash machine: {operating_cash_flow_ttm} came in from operations and only {capex_ttm} went back out as capex.
Over the last four quarters the business brought in {revenue_ttm} and kept {net_income_ttm} of it.
My opponent waves away a {pe} multiple, yet EPS is {eps_growth:up/down} from a year ago.
Shareholders got {buybacks_ttm} through repurchases plus {dividends_paid_ttm} in dividends.
**Balance sheet.** Borrowings total {total_debt} versus shareholders' equity of {equity}; the current ratio is {current_ratio}.
A return on equity of {roe} flatters, because buybacks have shrunk the denominator.
Momentum is mixed, with the 14-day RSI reading {rsi_14} and ADX at {adx_14}.
The MACD line ({macd}) and its signal ({macd_signal}) have converged since mid-May.
Bollinger Bands (20, 2) run from {bollinger_lower} to {bollinger_upper}.
Holders have sat through a peak-to-trough move of {max_drawdown_1y} within the year.
Six-month performance stands at {return_6m}, while last week's was {return_1w}.
On the macro side, real GDP growth printed {gdp_growth} and the 10-year Treasury yields {treasury_10y}.
Investors are paying {market_cap} for the whole company, a free-cash-flow yield of {fcf_yield}.
| Indicator | Reading | Signal |¶|:--|--:|:--|¶| 20-day SMA | {sma_20} | Neutral |¶| ATR (14) | {atr_14} | Normal |¶| Beta (1Y) | {beta} | Market-like |
Of {headline_count} headlines in the past 30 days, most concern trade policy.
Shipments to India reportedly jumped {news_shipments}, though the piece gives no base.
The recall covers {news_recall} chargers, which is immaterial.
Given a last trade of {price}, I would start with one third at $196 and protect it under $184.
R&D absorbs {research_spend_ttm} a year, and the operating margin still holds at {operating_margin}.
The stock yields {dividend_yield}, so nobody owns it for income.
Subscriptions now bring in {?USD} annually at a gross margin near {?ratio}.
The Street is looking for {?USD/share} a share within 12 months.
Historically the stock has averaged {?multiple}.
Roughly {?ratio} of components come from a single supplier.
Tariffs could shave {?USD} from next year's profit.
Vanguard is the largest holder, with {?ratio}.
Bernstein's target is {?USD/share}, well above ours.
I would size this at 2% since default rates among its customers hit {?ratio}.
Its closest rival earns an operating margin of {?ratio}.
**Recommendation: BUY** (conviction 7/10), 3–6 month view, first objective $228, hard stop $186.
Scale in over 3 tranches between $192 and $199, never exceeding 6% of NAV.
We are wrong if two consecutive quarters show sales growth under 1% or the VIX closes above 35.
### 4. Catalysts¶(a) WWDC on June 9–13¶(b) fiscal Q3 results, due Jul. 31¶(c) the Series 11 watch
The 13F filings lag by 45 days, and the DEF 14A dates from January 2025.
Scenario weights: bull 25%, base 50%, bear 25%.
公司过去四个季度实现营业收入{revenue_ttm}，归母净利润{net_income_ttm}，较上年同期{net_income_growth:增加/减少}。
经营活动产生的现金流量净额为{operating_cash_flow_ttm}，资本开支仅{capex_ttm}。
从估值看，当前{pe}的市盈率与{ps}的市销率都不便宜。
净资产收益率（ROE）高达{roe}，账上现金{cash}。
技术面上，14日RSI报{rsi_14}，布林带上轨在{bollinger_upper}一线。
该股过去一年累计{return_1y:上涨/下跌}，52周最低价为{low_52w}。
宏观方面，联邦基金利率维持在{interest_rate}，十年期美债收益率为{treasury_10y}。
- **年化波动率**：{historical_volatility}¶- **股息率**：{dividend_yield}
据报道，公司将斥资{news_pledge}建设新工厂。
空方忽视了一点：每股赚{eps_ttm}的公司并不多。
可穿戴设备贡献了{?USD}，增速达{?ratio}。
同业平均估值只有{?multiple}。
瑞银将目标价上调至{?USD/share}。
海外市场占到{?ratio}，因此止损设在182美元。
操作上，回调至195美元可分3批介入，第一目标看228美元，总仓位控制在一成即10%以内。
三、风险提示：（1）2025年下半年需求走弱；（2）腾讯控股（00700）等竞争加剧。
"""

# Written after the rules were settled. Change no rule to suit one of these: move it up first.
HELD_OUT = """
Sales for the trailing year add up to {revenue_ttm}, and free cash flow to {free_cash_flow_ttm}.
Profit growth ({net_income_growth}) has diverged from top-line growth ({revenue_growth}).
For every dollar sold, {gross_margin} survives the cost of goods.
The bull leans on {buybacks_ttm} of buybacks but omits the {total_debt} the company owes.
On an enterprise basis it fetches {ev_ebitda} EBITDA, and {pb} book value.
*Valuation:* trailing P/E {pe}; PEG {peg}; dividend yield {dividend_yield}.
Friday's close of {price} leaves the 200-day line, now {sma_200}, as the level to watch.
Daily swings, measured by the 14-day ATR, are about {atr_14}.
In the last six months the stock is {return_6m:up/down}, and its worst drawdown in a year was {max_drawdown_1y}.
Relative strength (RSI) came out at {rsi_14}, between the 30 and 70 bands.
Consumer prices are rising {inflation} a year while the jobless rate holds at {unemployment}.
Some {volume} shares changed hands in the latest session.
| Area | Figure | Comment |¶|---|---|---|¶| Operating margin | **{operating_margin}** | Stable |¶| Cash and equivalents | {cash} | Ample |¶| Market capitalisation | {market_cap} | Large |
News tone scores {composite} across {headline_count} articles.
The {news_fine} European penalty is small next to annual profit of {net_income_ttm}.
A threatened {news_tariff} import duty is the main risk for the second half of 2025.
Because realised volatility is {historical_volatility}, keep the position to 3% and the stop at $181.
Each share earned {eps_ttm}, which the market capitalises at {pe}.
Advertising alone is a {?USD} business.
The installed base expanded by {?ratio} last year.
Sell-side targets average {?USD/share}.
Its five-year median P/E is {?multiple}.
Management guided to a gross margin of {?ratio} for Q3.
Europe makes up {?ratio} of revenue.
I am buying here because the order book has swollen to {?USD}.
Short sellers hold {?ratio} of the float.
The last offering priced at {?USD/share}.
**Action:** Sell | **Entry:** $203 | **Stop:** $214 | **Target:** $178 | **Confidence:** 55%
I'd wait for $190 before committing, and cap the trade at 4% of capital.
The trader's $186 stop is too tight for a 90-day horizon.
We would turn bullish on a weekly close above $226, or if inflation drops under 2.5%.
**1. Thesis**¶**2. Evidence** (Form 10-Q, filed 2 May 2025)¶**3. Risks** into 1H 2026
The Nasdaq 100 and the Russell 2000 diverged after the March 18-19 meeting.
My odds are 60/40 in favour, so half size is enough.
公司近12个月实现销售收入{revenue_ttm}，营业利润率为{operating_margin}。
每股收益{eps_ttm}，同比{eps_growth:上升/下滑}。
账面债务合计{total_debt}，而股东权益为{equity}，流动比率{current_ratio}。
多方强调{buybacks_ttm}的回购，却回避了{pe}的估值。
最新收盘价{price}，20日均线在{sma_20}附近，52周高点为{high_52w}。
最近一个月该股{return_1m:涨/跌}，年内最大回撤{max_drawdown_1y}。
美国GDP增速为{gdp_growth}，CPI同比{inflation}，VIX指数报{vix}。
| 项目 | 数据 | 评价 |¶|---|---|---|¶| 毛利率 | {gross_margin} | 优秀 |¶| 自由现金流 | {free_cash_flow_ttm} | 充裕 |
印度市场出货量大增{news_shipments}。
公司一年能赚{net_income_ttm}，这是看多的底气。
云业务规模已达{?USD}。
机构持股比例为{?ratio}。
花旗维持{?USD/share}的目标价。
历史估值中枢约{?multiple}。
交易计划：入场价196美元，止损价184美元，止盈价230美元，仓位4%，信心60%。
如果RSI升破75或股价站上226美元，我们将在第3季度重新评估。
（二）根据2025年5月2日披露的10-Q，贵州茅台（600519.SH）不是可比公司。
稳健起见，不妨等到190美元再动手。
"""
