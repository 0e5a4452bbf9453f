-- Give every table the same plain form: one header, numbers to the right, no styling.

local tables = {}
local stringify = pandoc.utils.stringify

-- Call visit(cell, x, y) on each cell, with its place on the grid counted from 0.
function tables.each_cell(element, visit)
  local rows = element.head.rows:clone()
  for _, body in ipairs(element.bodies) do rows:extend(body.head):extend(body.body) end
  rows:extend(element.foot.rows)
  local taken_until = {}
  for y, row in ipairs(rows) do
    local x = 0
    row.attr = pandoc.Attr()
    for _, cell in ipairs(row.cells) do
      while (taken_until[x] or 0) >= y do x = x + 1 end
      visit(cell, x, y - 1)
      for _ = 1, cell.col_span do
        taken_until[x], x = y + cell.row_span - 1, x + 1
      end
    end
  end
end

-- pandas puts the name of the index in a header row of its own.
local function merge_header(rows)
  local upper, lower = rows[#rows - 1], rows[#rows]
  if not upper or #upper.cells ~= #lower.cells then return end
  for x, cell in ipairs(lower.cells) do
    if #cell.contents > 0 and #upper.cells[x].contents > 0 then return end
  end
  for x, cell in ipairs(lower.cells) do
    if #cell.contents > 0 then upper.cells[x] = cell end
  end
  rows:remove()
end

local function is_number(text)
  for _, word in ipairs({ "NaN", "nan", "inf", "none", "None", " to ", "%de[+-]?%d" }) do
    text = text:gsub(word, "")
  end
  return not text:find("[A-Za-z]")
end

function tables.tidy(element)
  merge_header(element.head.rows)
  local wordy = {}
  tables.each_cell(element, function(cell, x, y)
    cell.attr, cell.alignment = pandoc.Attr(), "AlignDefault"
    wordy[x] = wordy[x] or (y >= #element.head.rows and not is_number(stringify(cell.contents)))
  end)
  local columns = {}
  for x, column in ipairs(element.colspecs) do
    local fitting = wordy[x - 1] and "AlignLeft" or "AlignRight"
    columns[x] = { column[1] == "AlignDefault" and fitting or column[1] }
  end
  element.colspecs, element.attr = columns, pandoc.Attr()
  for _, part in ipairs({ element.head, element.foot, table.unpack(element.bodies) }) do
    part.attr = pandoc.Attr()
  end
  return element
end

return tables
