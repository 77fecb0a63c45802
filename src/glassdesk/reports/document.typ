// Lays out a document that arrives as JSON. Its strings are placed, and never evaluated.
#let doc = json("document.json")
#let (ink, soft, faint) = (rgb("#22272e"), rgb("#555c66"), rgb("#6b7380"))
#let (rule, wash, blue) = (rgb("#dfe2e7"), rgb("#f4f6f8"), rgb("#1f63b5"))
#let (amber, brown) = (rgb("#fdf1d8"), rgb("#7a4a00"))
#let tone(name) = rgb(doc.colours.at(name))

#set document(title: doc.title, date: none)
#set text(font: doc.fonts, size: 9.5pt, fill: ink, lang: doc.lang, top-edge: 0.75em)
#set par(leading: if doc.lang == "zh" { 0.8em } else { 0.65em }, spacing: 1.05em)
#set list(indent: 0.3em, spacing: 0.8em)
#set enum(indent: 0.3em, spacing: 0.8em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 18mm, bottom: 20mm),
  header: context if here().page() > 1 { text(7.5pt, soft, doc.title) },
  footer: context text(7.5pt, soft, grid(
    columns: (1fr, auto), gutter: 1em, doc.footer, counter(page).display("1 / 1", both: true),
  )),
)
#show raw: set text(font: ("DejaVu Sans Mono", ..doc.fonts), size: 1.1em)

// A Chinese font may have no bold face. An outline then stands in for it.
#let bold(body) = {
  show regex("\p{Han}+"): it => if doc.outline_bold {
    context text(stroke: 0.025em + text.fill, it)
  } else { it }
  text(weight: "bold", body)
}

#let span(part) = {
  let it = if part.code { raw(part.text) } else { part.text }
  if part.struck { it = strike(it) }
  if part.italic { it = emph(it) }
  if part.mark == "citation" { return text(0.75em, faint, it) }
  if part.bold { it = bold(it) }
  if part.mark == "unverified" { it = highlight(fill: amber, top-edge: 0.95em, bottom-edge: -0.25em, text(brown, it)) }
  it
}
#let spans(parts) = parts.map(span).sum(default: [])

#show heading: it => {
  let (size, colour, above, below) = (
    (20pt, ink, 0pt, 9pt), (13.5pt, ink, 22pt, 10pt), (11pt, blue, 17pt, 8pt),
    (9.5pt, ink, 13pt, 7pt), (9.5pt, soft, 12pt, 7pt),
  ).at(it.level - 1)
  let underlined = if it.level == 2 { (stroke: (bottom: 0.6pt + ink), inset: (bottom: 5pt)) } else { (:) }
  block(width: 100%, above: above, below: below, sticky: true, ..underlined, text(size, colour, bold(it.body)))
}

#let tabled(it) = {
  let dense = it.widths.len() > 0
  set text(size: if dense { 7pt } else { calc.max(5pt, calc.min(8.5pt, 62pt / it.head.len())) })
  set par(leading: 0.5em)
  table(
    columns: it.shares.map(share => share * 1fr),
    align: it.aligns.map(side => (left: left, center: center, right: right).at(side)),
    stroke: (_, _) => (bottom: 0.4pt + rule),
    fill: (_, row) => if row == 0 { wash },
    inset: if dense { (x: 3pt, y: 3pt) } else { (x: 0.55em, y: 4.5pt) },
    table.header(..it.head.map(cell => bold(spans(cell)))),
    // A short row stays whole. A long one may be taller than a page.
    ..it.rows.join(default: ()).map(cell => table.cell(
      breakable: cell.map(part => part.text.len()).sum(default: 0) > 400, spans(cell),
    )),
  )
}

#let figures(it) = block(above: 13pt, below: 11pt, {
  if it.title != "" { block(below: 8pt, text(10pt, bold(it.title))) }
  grid(
    columns: (1fr,) * if it.title == "" { calc.max(4, it.figures.len()) } else { 4 },
    column-gutter: 8pt,
    row-gutter: 10pt,
    ..it.figures.map(one => stack(
      spacing: 4pt,
      text(7.5pt, soft, one.label),
      text(12pt, bold(one.value)),
      ..if one.note != "" { (text(6.5pt, faint, one.note),) },
    )),
  )
})

#let blocks(parts) = for it in parts {
  if it.kind == "Heading" {
    heading(level: it.level, spans(it.line))
  } else if it.kind == "Paragraph" {
    let words = spans(it.line)
    if it.style == "notice" {
      block(width: 100%, fill: amber, inset: (x: 9pt, y: 6pt), spacing: 8pt, text(8.5pt, brown, words))
    } else if it.style == "small" {
      par(text(8pt, soft, words))
    } else if it.line.all(part => part.bold) {
      block(sticky: true, above: 1.4em, below: 0.85em, words)
    } else { par(words) }
  } else if it.kind == "Items" {
    let items = it.items.map(item => { set par(spacing: 0.8em); blocks(item); [] })
    block(if it.start == none { list(..items) } else { enum(start: it.start, ..items) })
  } else if it.kind == "Table" {
    tabled(it)
  } else if it.kind == "Quote" {
    block(stroke: (left: 2pt + rule), inset: (left: 9pt, y: 3pt), text(soft, blocks(it.blocks)))
  } else if it.kind == "Code" {
    block(width: 100%, fill: wash, inset: 7pt, raw(it.text, block: true))
  } else if it.kind == "Rule" {
    line(length: 100%, stroke: 0.4pt + rule)
  } else if it.kind == "Picture" {
    image(it.png, width: 100%, alt: it.caption)
  } else if it.kind == "Figures" {
    figures(it)
  } else if it.kind == "Panels" {
    block(above: 14pt, grid(columns: (1fr,) * it.panels.len(), gutter: 16pt, ..it.panels.map(one => {
      block(width: 100%, stroke: (top: 1.2pt + tone(one.tone)), inset: (top: 7pt), {
        block(below: 8pt, text(10pt, tone(one.tone), bold(one.title)))
        text(9pt, blocks(one.blocks))
      })
    })))
  } else if it.kind == "Verdict" {
    block(width: 100%, fill: wash, stroke: (left: 3.5pt + tone(it.tone)), inset: (x: 13pt, y: 11pt), above: 12pt, below: 8pt, {
      par(text(21pt, tone(it.tone), bold(it.action)) + h(12pt) + text(10pt, soft, it.details.join(" · ", default: "")))
      blocks(it.blocks)
    })
  } else { panic("unknown block " + it.kind) }
}

// The first page is shrunk a little if that is what keeps it to one page.
#layout(room => {
  let body = blocks(doc.first_page)
  let fits(share) = measure(block(width: room.width / share, body)).height * share <= room.height
  let share = (1, 0.96, 0.92, 0.88, 0.84, 0.8, 0.7).find(fits)
  if share in (1, none) { body } else {
    scale(share * 100%, origin: top + left, reflow: true, block(width: room.width / share, body))
  }
})
#pagebreak()
#blocks(doc.body)
