"""Words that people use as words, although many are also a ticker or start a company's name."""

# Shorthand of the trade. Some are also large companies: MA, PM, PEG.
JARGON = frozenset(
    """
    adr amex api ar ath atr b2b cagr capex ceo cfo coo cpi cto dcf dd ebit ebitda edt ema eod eps
    esg est et etf eu ev fcf fda fed fomc fx fy gaap gdp gpu hk imo ipo ir irr llm ltm ma macd ml
    nasdaq nav npv nyse obv otc pb pe peg pm pmi ps pt q1 q2 q3 q4 qoq reit roa roe roi roic rsi
    saas sec sma swot ta tam ttm tv uk usd utc vr vwap wacc yoy ytd
    """.split()
)

# The language of a request. These name a company only when written as its ticker, in capitals.
REQUEST_WORDS = JARGON | frozenset(
    """
    a about above after again against ago all also am an and any anything are around as at be
    because been before being below between both but by can cant could did do does doesnt doing
    dont down during each else even ever every few for from get give go going had has have he
    her here him his how hows i id if im in into is isnt it its just let lets like many may me
    might mine more most much must my need next no nor not now of off ok on once one only or our
    out over own per please really right she should since so some still such than thanks that the
    their them then there these they think this those through to too two under until up upon us
    very via vs versus want was we well were what whats when where whether which while who why will
    with within without worth would yes yet you your hi hello hey

    analyse analysis analyst analysts analyze assess assessment check compare comparison consider
    describe dive evaluate evaluation examine explain find help know look looking opinion recommend
    recommendation report research review run see show study summarise summarize summary take tell
    thoughts write add buy buying hold holding invest investing sell selling short trade trading

    bad bear bearish best better big bull bullish cheap cheaper current currently deep detailed
    expensive full good great high higher last latest long low lower new overvalued quick recent
    recently safe undervalued worse annual daily day days month months quarter quarterly term time
    today todays tomorrow week weeks year years yesterday

    asset assets balance bond bonds business cash chart companies company debt dividend
    dividends earnings equity financial financials flow forecast fund fundamental fundamentals
    future growth guidance idea inc income index industry investment investments investor investors
    margin margins market markets momentum money news outlook performance portfolio position
    potential price prices profit prospects quote rate rates ratio results return returns revenue
    risk risks sales sector sentiment share shareholders shares sheet stock stocks strategy symbol
    technical technicals thesis ticker trend trends valuation value volatility volume yield

    co corp llc ltd plc
    bitcoin chip chips coffee copper crypto energy gas gold lithium oil silver tech technology weed
    china chinese english europe india japan usa ai
    """.split()
)

# Everyday words that a sentence can also use as a name: "Analyze Target", "price target".
EVERYDAY_WORDS = frozenset(
    """
    act advanced affirm age aim air alarm align allied allot ally alpha america american amp app
    applied appreciate arch archer arena arm array arrival art assure atlantic authentic automatic
    aware back ball band bandwidth bank banner bar bark base bath beat ben bet beyond bill bio
    block blue booking boom boot boston bots box brand brands brazilian british bro brown bud build
    builders burn cake california call cam camp canada canadian cap capital car card cardinal care
    carrier cars cart case cat central change charles charter cheer chemical church cincinnati
    citizens city class clean clear cleveland cloud club coherent coin coke cold comfort compass
    consolidated consumer cook cool cop core corner cost crane credit crown cube cut cycle dad dash
    data deck deluxe dig digital dis disco discover dish doc dog dollar door dow drive duo eagle
    east eastern eat eco edge edit elastic electric electronic elf else employers enact ensign
    enterprise equitable era eric escalade essential eve exact exchange exp express extra eye fair
    fan fang fast fat fathom federal fidelity fifth first fit five fix flex floor fluent fly focus
    fold food foot force form fortune forward fossil four fox franklin free freedom fresh frog
    frontier fun fuse gain gambling game gaming gap gen general genius genuine glad glimpse global
    globe goal golden golf grab grand graphic gravity green grid group grow guess guild gulf hal
    harmonic hawaiian heal healing health hear henry highway hike hit home honest hood hope host
    hub hubs huge hum human hunt ice icon impact infinite innovate insight integer intelligent
    inter interactive interface international intrusion invitation iron jack james job joint jones
    joy keep kernel key keys kids kim kind king korea lab laboratory lamb land latch laws lead leg
    legend lemonade lend liberty life lift light lincoln line link lion live loan local lock loop
    lot lottery love lucid luck lucky luv mad main major make man manhattan map mar mark mass mat
    match matrix max media medical meet met metals micro mid mind mint mod model monday morn mosaic
    move murphy music name national natural navigator near net network nice noble noodles north
    northern note nova old onto open opera option options orange order owl pacific pack packaging
    paid para park pass path pay peak pen people pep perfect permian pet pick pin pineapple
    pinnacle pins pipe plains plan plant play plug plus point polished pool popular porch post
    power premier prime principal pro product products progressive pros public pump pure push
    quality quantum quest race rail rain range rare raymond real realty red reg regions reinsurance
    reliability reliance reliant remark rent repay republic restaurant retail rev revolve ride ring
    rio rise road rock rocket rogers roll root royal royalty ryan safety sail san sand save scan
    science scores sea seat see seed select send service services seven shell ship shop shot sign
    site six skin sky slam smart smith snap snow social software solar son sound source south
    southeast southern southwest space spare spire spot spy stag standard stanley star start state
    states stay steel stem step stone store strategic stride strong summit sun super supply sure
    sweet system systems tack tag taiwan talk tan tap target task team tel tell ten tenable test
    texas tilt tim tip toast tokyo toll ton tool top total touch tour town track tractor travel
    travelers tree trip triumph true trump trust turn twin tyler union unit united universal ups
    urban vale vector view vision visionary vital walk war warren wash waste watch water waters
    wave way wealth web weight west western white williams win wind wing winners wire wise wit wolf
    wood work world worlds wrap yahoo yellow yum zero zone
    """.split()
)

# Phrases that begin some company's name, but that mean something else when they stand alone.
SET_PHRASES = frozenset(
    (
        "artificial intelligence, dow jones, federal reserve, hong kong, los angeles, new york, "
        "north america, north american, real estate, s and p, s and p 500, silicon valley, "
        "united states, wall street"
    ).split(", ")
)

# What people call a company, where the listed names alone would lead nowhere, or elsewhere.
_NAMES_IN_USE = {
    "AAPL": "apple, 苹果",
    "AMZN": "amazon, 亚马逊",
    "BABA": "阿里巴巴",
    "BAC": "bofa",
    "BIDU": "百度",
    "BRK.B": "伯克希尔",
    "C": "citi, citibank",
    "DIS": "disney, 迪士尼",
    "DHI": "dr horton",
    "GOOGL": "google, 谷歌",
    "INTC": "英特尔",
    "JD": "京东",
    "JPM": "jp morgan chase, 摩根大通",
    "KO": "可口可乐",
    "LLY": "lilly",
    "META": "facebook, 脸书",
    "MSFT": "微软",
    "NFLX": "奈飞, 网飞",
    "NVDA": "英伟达",
    "PDD": "pinduoduo, 拼多多",
    "PEP": "pepsi",
    "SCHW": "charles schwab",
    "SMCI": "supermicro",
    "TSLA": "特斯拉",
    "TSM": "tsmc, 台积电",
    "WMT": "沃尔玛",
    "XOM": "exxonmobil",
    "0700.HK": "tencent, 腾讯",
    "1810.HK": "小米",
    "3690.HK": "美团",
    "002594.SZ": "比亚迪",
    "300750.SZ": "宁德时代",
    "600036.SH": "招商银行",
    "600519.SH": "贵州茅台, 茅台",
}
NICKNAMES = {name: symbol for symbol, names in _NAMES_IN_USE.items() for name in names.split(", ")}


def is_ordinary(word: str) -> bool:
    return word in REQUEST_WORDS or word in EVERYDAY_WORDS
