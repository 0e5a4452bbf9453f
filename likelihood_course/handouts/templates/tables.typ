// Tables that always fit the page: prose wraps, then the type shrinks, then columns move down.

#let normal-size = 9.5pt
#let smallest-scale = 0.8
#let padding = 0.55

// The least and the most width that each column could use.
#let column-widths(count, cells) = {
  let (least, most) = ((normal-size,) * count, (normal-size,) * count)
  // Cells that span columns come last, and claim only what those columns still lack.
  for cell in cells.sorted(key: cell => cell.columns) {
    let natural = measure(cell.body).width + 2 * padding * normal-size + 0.5pt
    let narrowest = if natural < 9 * normal-size { natural } else {
      calc.min(natural, calc.max(9 * normal-size, measure(cell.word).width + 2 * normal-size))
    }
    let span = range(cell.x, calc.min(cell.x + cell.columns, count))
    let lack(widths, need) = calc.max(0pt, need - span.map(x => widths.at(x)).sum()) / span.len()
    let (low, high) = (lack(least, calc.min(narrowest, 24 * normal-size)), lack(most, natural))
    for x in span {
      least.at(x) += low
      most.at(x) = calc.max(most.at(x) + high, least.at(x))
    }
  }
  (least, most)
}

// Split the columns into as few groups as fit, of like width, each led by the row labels.
#let column-groups(least, stub, room) = {
  let width(group) = group.map(x => least.at(x)).sum(default: 0pt)
  let labels = range(calc.min(calc.max(stub, 1), least.len()))
  let others = range(labels.len(), least.len())
  let groups = (labels,)
  for count in range(1, others.len() + 1) {
    groups = others.chunks(calc.ceil(others.len() / count)).map(chunk => labels + chunk)
    if groups.all(group => width(group) * smallest-scale <= room) { break }
  }
  groups
}

#let data-table(aligns, header-rows, stub, caption, ..cells) = layout(page => {
  set text(size: normal-size, number-type: "lining", number-width: "tabular", hyphenate: false)
  set par(justify: false, leading: 0.5em)
  let cells = cells.pos().map(cell => if cell.y >= header-rows { cell } else {
    cell + (body: text(weight: "semibold", cell.body))
  })
  let last-row = calc.max(0, ..cells.map(cell => cell.y))
  context {
    let (least, most) = column-widths(aligns.len(), cells)
    if caption != [] { block(sticky: true, below: 0.7em, caption) }
    for group in column-groups(least, stub, page.width) {
      let (low, high) = (least, most).map(widths => group.map(x => widths.at(x)).sum())
      let scale = calc.min(1, page.width / low)
      let share = if high <= page.width { 1 } else if low >= page.width { 0 } else {
        (page.width - low) / (high - low)
      }
      let place(cell) = {
        let covered = group.filter(x => cell.x <= x and x < cell.x + cell.columns)
        if covered == () { return () }
        table.cell(
          x: group.position(x => x == covered.first()),
          y: cell.y,
          colspan: covered.len(),
          rowspan: cell.rows,
          align: if covered.len() > 1 { center } else { aligns.at(covered.first()) }
            + if cell.y < header-rows { bottom } else { top },
          cell.body,
        )
      }
      set text(size: normal-size * scale)
      block(below: 1.2em, breakable: last-row > 15 or high > 2 * page.width, table(
        columns: group.map(x => scale * (least.at(x) + share * (most.at(x) - least.at(x)))),
        inset: (x: padding * 1em, y: 0.42em),
        stroke: (_, y) => (
          top: if y == 0 { 0.8pt } else if y == header-rows { 0.4pt },
        ),
        ..if header-rows > 0 {
          (table.header(..cells.filter(cell => cell.y < header-rows).map(place).flatten()),)
        },
        ..cells.filter(cell => cell.y >= header-rows).map(place).flatten(),
        table.hline(y: last-row + 1, stroke: 0.8pt),
      ))
    }
  }
})
