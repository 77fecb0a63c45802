"""What a column's heading means."""

import re
import unicodedata
from collections.abc import Sequence

# Where a table has several headings of one meaning, the one listed first is used.
_SPELLINGS = {
    "date": "datetime published publishedat publisheddate publishedutc timepublished pubdate "
    "providerpublishtime date tradedate tradingdate observationdate timestamp timestamps day "
    "period datum fecha time opentime 日期 交易日期 发布时间 时间",
    "symbol": "symbol ticker tscode code stock 股票代码 证券代码 代码 "
    "stockcode a股代码 公司代码 股份代号 股份代號",
    "name": "name stockname shortname companyname company securityname nameofsecurities 名称 简称 "
    "股票名称 股票简称 证券简称 证券名称 公司简称 a股简称 中文名称 股份名称 股份名稱 名稱",
    "full name": "fullname longname 公司全称 股票全称 公司名称",
    "English name": "enname englishname nameen 英文名称 英文全称 英文名 英文简称",
    "exchange": "exchange 交易所",
    "industry": "industry 所属行业 行业",
    "board lot": "boardlot lotsize tradeunit 每手股数 每手股數 买卖单位 買賣單位",
    "open": "open openprice openingprice 开盘 开盘价",
    "high": "high highprice 最高 最高价 高",
    "low": "low lowprice 最低 最低价 低",
    "close": "close closelast closeprice closingprice last lastprice price 收盘 收盘价",
    "adjusted close": "adjclose adjustedclose closeadj",
    "volume": "volume tickvol vol totalvolume 成交量 交易量",
    "amount": "amount 成交额 成交金额",
    "ex-date": "exdividenddate exdate exeffdate executiondate effectivedate 除权除息日 除息日",
    "dividend": "dividends dividend cashamount dividendamount divcash cashdividend 分红 派息",
    "split": "stocksplits stocksplit splits split splitratio splitcoefficient splitfactor",
    "split from": "splitfrom",
    "split to": "splitto",
    "ratio": "ratio",
    "action": "action kind type dividendtype event",
    "currency": "currency",
    "title": "headline title headlines 新闻标题 标题",
    "publisher": "publisher source 文章来源 来源",
    "url": "url link articleurl 新闻链接 链接",
    "summary": "summary description 新闻内容 摘要",
    "value": "value obsvalue",
    "series": "seriesid series",
    "vintage": "realtimestart realtimestartdate vintage vintagedate",
}
_MEANINGS = {
    spelling: (meaning, rank)
    for meaning, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
# Alpha Vantage's numbering ("1. open"), a unit in brackets, and punctuation.
_DECORATION = re.compile(r"^\d+[a-z]?\.\s|(?<=\w)\s*[(\[].*[)\]]|[\W_]")


def heading_key(heading: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", heading[:100]).strip().casefold())


def meaning_of(heading: str) -> str | None:
    return _MEANINGS.get(heading_key(heading), (None,))[0]


def understand(header: Sequence[str]) -> dict[str, int]:
    """Each meaning found, with its column's position."""
    ranked = sorted(
        (_MEANINGS[key], position)
        for position, key in enumerate(map(heading_key, header))
        if key in _MEANINGS
    )
    best = {meaning: position for (meaning, _), position in reversed(ranked)}
    return dict(sorted(best.items(), key=lambda item: item[1]))
