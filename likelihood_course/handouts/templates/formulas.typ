// Draw a formula tightly, and say how far below the baseline it reaches, in ems.
#let draw(formula) = context {
  // A formula may reach into the space between lines, so much of that space hides its depth.
  let set-to(edge) = {
    set par(leading: 100em) if not formula.block
    set text(top-edge: "bounds", bottom-edge: edge)
    formula
  }
  let depth = measure(set-to("bounds")).height - measure(set-to("baseline")).height
  html.elem("div", attrs: (data-depth: str(calc.round(depth / text.size, digits: 3))), html.frame(set-to("bounds")))
}

