"""Text as models write it, and text that would act if it were not kept as text."""

ACTIVE = (
    "<script>alert(1)</script> <img src=x onerror=y> ![x](http://127.0.0.1/x.png) "
    '[y](javascript:z) <http://127.0.0.1/> #read("secret.txt") #image("x.png") $x^2$ @label'
)
FRAGMENTS = (
    *ACTIVE.split(),
    *("*", "**", "_", "`", "```", "~~", "\\", "|", "[", "]", "(", ")", "!", "<", ">", ":", "&lt;"),
    *("\n", "\n\n", "- ", "1. ", "> ", "# ", " ", "    ", "a", "买", "[E1]", "&#1;", "<br>", "---"),
    "\n\n|a|b|\n|-|-|\n|",
)

REPORT = """# Summary

The business is **highly profitable** but *barely growing*. Revenue is $400.4B, \
and backlog is **$77.7B**.

## What the numbers say

| Measure | Latest | Reading | Comment |
|---|--:|:-:|---|
| Operating margin | 31.8% | ✅ | Among the best of any hardware maker, and steady all year |
| P/E | 31.42 | ❌ | **Dear** for this rate of growth<br>Peers trade lower |

1. **Services carry the margin.** They grow faster than devices, and each sale keeps more.
   - The installed base renews itself
   - Regulators may cut the store's fee
2. **Buybacks flatter earnings** per share, as `share_count_change` shows.

> The risk is not the business but the price paid for it. 🚀

---

**Bottom line**

Quality is ~~cheap~~ fully priced.
"""
SPEECH = """## Opening

**Thesis:** the market prices this company as a maker of devices, while its profit comes more and \
more from services that renew each year.

### Arguments

1. **Margins are still rising.** An operating margin of 31.8% leaves room to absorb tariffs, and \
services could reach 41.7% of profit. The market has not paid for this because the headlines are \
about factories, and analysts have cut their estimates three times since the spring began.
2. **Cash returns.** Buybacks shrink the share count every year.

I would give this up if services stopped growing.
"""
CHINESE = """## 核心观点

**结论：**公司盈利能力很强，但估值已反映大部分利好，渠道库存约为 77.7亿元，需要持续跟踪。

1. **品牌壁垒深厚。**高端产品的定价权稳固，提价能够顺利传导至终端，而市场仍在担忧短期需求。
   - 直销占比持续提升
2. **现金流充沛：**分红比例有望进一步提高。

| 指标 | 判断 | 说明 |
|---|:-:|---|
| 价格趋势 | ✅ | 股价位于均线之上，成交量温和放大，短期动能尚可 |
| 估值 | ❌ | 缺少财务报表，*无法判断* |

> 风险提示：消费复苏不及预期。
"""
