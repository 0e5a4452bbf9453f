-- Read a piece of a notebook into pandoc's blocks, with no script, style or raw markup left.

local maths = require("maths")

-- The nearest that pandoc comes to Jupyter's Markdown, with typographer's quotes.
local MARKDOWN = "markdown_strict+all_symbols_escapable+autolink_bare_uris+backtick_code_blocks"
  .. "+fenced_code_blocks+intraword_underscores+lists_without_preceding_blankline+pipe_tables"
  .. "+markdown_in_html_blocks+space_in_atx_header+startnum+strikeout+task_lists"
  .. "+escaped_line_breaks+tex_math_dollars+tex_math_double_backslash+smart-spaced_reference_links"

local function drop() return {} end

local function bare(element)
  element.attr = pandoc.Attr()
  return element
end

-- Markdown has no lettered lists, so choices are written as bullets: "- **A.** ...".
local function letter_choices(list)
  local items = pandoc.List()
  for index, item in ipairs(list.content) do
    local words = item[1] and item[1].content
    local letter = words and words[1] and words[1].t == "Strong" and pandoc.utils.stringify(words[1])
    if letter ~= ("ABCDEFGH"):sub(index, index) .. "." then return nil end
    items:insert({ pandoc.Plain({ table.unpack(words, 2) }), table.unpack(item, 2) })
  end
  return pandoc.OrderedList(items, pandoc.ListAttributes(1, "UpperAlpha", "Period"))
end

local ONLY_CONTENT = {
  BulletList = letter_choices,
  RawBlock = drop,
  RawInline = drop,
  Code = bare,
  Header = bare,
  Link = bare,
  Span = function(span) return span.content end,
  Figure = function(figure) return figure.content .. figure.caption.long end,
  CodeBlock = function(code) return pandoc.CodeBlock(code.text, { class = code.classes[1] }) end,
  Image = function(image)
    image.attr = { width = (image.attributes.width or ""):match("^%d+%%?") }
    return image
  end,
  Div = function(div)
    local class = div.classes[1]
    if class == "details" or class == "summary" then
      return pandoc.Div(div.content, { class = class })
    end
    return div.content
  end,
}

local function read_html(text)
  for _, tag in ipairs({ "details", "summary" }) do
    text = text:gsub("<" .. tag .. "[^>]*>", '<div class="' .. tag .. '">')
    text = text:gsub("</" .. tag .. ">", "</div>")
  end
  -- Without raw_html, pandoc would download the page of an <iframe>.
  return pandoc.read(text, "html+raw_html").blocks
end

local function read_markdown(text)
  -- Jupyter lets a table start straight after a line of text; pandoc needs a blank line.
  text = ("\n" .. text):gsub("(\n[^\n|]+)\n([^\n]*|[^\n]*\n[ |:]*%-%-[ |:-]*\n)", "%1\n\n%2")
  local function parse(source) return pandoc.read(source .. "\n\n", MARKDOWN).blocks end
  local blocks, has_html = parse(text), false
  maths.refuse_untypeset(blocks, function()
    return parse((text:gsub("\\%p", "x"):gsub("&#?%w+;", "x")))
  end)
  local function found() has_html = true end
  blocks:walk({ RawBlock = found, RawInline = found })
  if not has_html then return blocks end
  -- Tags mixed into Markdown only pair up when the whole is read as HTML.
  local page = pandoc.Pandoc(blocks:walk({ Math = function(formula)
    local mode = formula.mathtype == "DisplayMath" and "; mode=display" or ""
    return pandoc.RawInline("html", ('<script type="math/tex%s">%s</script>'):format(mode, formula.text))
  end }))
  return read_html(pandoc.write(page, "html", { wrap_text = "none", highlight_method = "none" }))
end

return function(kind, text)
  if kind == "markdown" then return read_markdown(text):walk(ONLY_CONTENT) end
  if kind == "html" then return read_html(text):walk(ONLY_CONTENT) end
  if kind == "code" then return pandoc.Blocks({ pandoc.CodeBlock(text, { class = "python" }) }) end
  return pandoc.Blocks({})
end
