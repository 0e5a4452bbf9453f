-- Convert all the pieces of one notebook to HTML and to Typst, in a single run of pandoc.
-- Reads {name, prefix, pieces: [{kind, text}]} as JSON and writes the result as JSON.

local maths = require("maths")
local read = require("read")
local tables = require("tables")
local typst = require("typst")

local request = pandoc.json.decode(io.read("a"), false)
local List, stringify = pandoc.List, pandoc.utils.stringify
local result = { pieces = List(), sections = List(), formulas = List(), images = List() }

local function html(text) return pandoc.RawInline("html", text) end

-- Jupyter's anchor for a heading and ours agree once both have been through this.
local function slug(text)
  return (pandoc.text.lower(text):gsub("[\0-/:-@[-`{-\127]+", "-"):gsub("^%-", ""):gsub("%-$", ""))
end

local function unquote(url)
  return (url:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end))
end

local anchors = {}

-- The steps that both formats share. `piece` counts from 0, as Python does.
local function prepare(blocks, piece)
  return blocks:walk({
    Header = function(heading)
      local anchor = slug(stringify(heading))
      while anchor == "" or anchors[anchor] do anchor = anchor .. "_" end
      anchors[anchor], heading.identifier = true, anchor
      return heading
    end,
    Link = function(link)
      local path, anchor = link.target:match("^([^#]*)#?(.*)$")
      local scheme = path:match("^(%a[%w+.-]*):")
      if scheme then
        return List({ "http", "https", "mailto", "ftp" }):includes(scheme:lower()) and link
          or link.content
      elseif path == "" or path:match("%.ipynb$") then
        local lesson = path == "" and request.name or unquote(path):match("([^/]*)%.ipynb$")
        link.attributes = { lesson = lesson, anchor = slug(unquote(anchor)) }
      end
      return link
    end,
    Image = function(image)
      if image.src:match("^https?://") or image.src:match("^//") then
        return pandoc.Link(#image.caption > 0 and image.caption or image.src, image.src)
      end
      local name = request.prefix .. #result.images
      result.images:insert({ piece = piece, source = image.src, name = name })
      image.src = name
      return image
    end,
    Math = function(formula)
      local code = maths.to_typst(formula)
      if code:match("^%$%s*%$$") then return {} end
      result.formulas:insert({ piece = piece, tex = formula.text, typst = code })
      return pandoc.Span(formula, { formula = #result.formulas - 1, typst = code })
    end,
    Table = tables.tidy,
  })
end

-- Images, formulas and links to lessons are left as markers for pages.py and formulas.py.
local function to_html(blocks)
  local page = pandoc.write(pandoc.Pandoc(blocks:walk({
    Span = function(span) return html("<formula " .. span.attributes.formula .. ">") end,
    Link = function(link)
      local lesson, anchor = link.attributes.lesson, link.attributes.anchor
      if not lesson then return nil end
      local quoted = lesson:gsub("%W", function(c) return ("%%%02X"):format(c:byte()) end)
      return { html(("<lesson %s#%s>"):format(quoted, anchor)) } .. link.content .. { html("</a>") }
    end,
    Table = function(element) return pandoc.Div(element, { class = "table", tabindex = "0" }) end,
    Div = function(div)
      local tag = div.classes[1]
      local content = tag == "summary" and { pandoc.Plain(pandoc.utils.blocks_to_inlines(div.content)) }
      return { pandoc.RawBlock("html", "<" .. tag .. ">") } .. List(content or div.content)
        .. { pandoc.RawBlock("html", "</" .. tag .. ">") }
    end,
  })), "html", { wrap_text = "none" })
  -- Pandoc numbers code from 1 in every piece, so its anchors would repeat down the page.
  page = page:gsub('<a href="#cb[%d-]+"[^>]*></a>', "")
  -- On a phone, a call then wraps at its bracket, not in the middle of a name.
  page = page:gsub('<code class="sourceCode.-</code>', function(code) return (code:gsub("%(([^)])", "(<wbr>%1")) end)
  return (page:gsub('(<%a+[^<>]*) id="cb[%d-]+"', "%1"))
end

local function convert(blocks, piece)
  blocks = prepare(blocks, piece)
  for _, block in ipairs(blocks) do
    if block.t == "Header" and block.level == 2 then
      local label = to_html(pandoc.Blocks(block.content):walk({ Link = function(a) return a.content end }))
      result.sections:insert({ anchor = block.identifier, html = label })
    end
  end
  return { html = to_html(blocks), typst = typst.write(blocks, request.name) }
end

-- The first heading, if it is of the top level, is the title. Any others move down a level.
local function take_title(documents)
  local title, piece, seen, crowded = pandoc.Inlines(request.name), 0, false, false
  for index, blocks in ipairs(documents) do
    documents[index] = blocks:walk({ Header = function(heading)
      local first = not seen
      seen = true
      if heading.level == 1 and first then
        title, piece = heading.content, index - 1
        return {}
      end
      crowded = crowded or heading.level == 1
    end })
  end
  for index, blocks in ipairs(crowded and documents or {}) do
    documents[index] = blocks:walk({ Header = function(heading)
      heading.level = math.min(heading.level + 1, 6)
      return heading
    end })
  end
  return title, piece
end

local current = 0
local converted, problem = pcall(function()
  local documents = {}
  for index, piece in ipairs(request.pieces) do
    current = index - 1
    documents[index] = read(piece.kind, piece.text)
  end
  local title
  title, current = take_title(documents)
  result.title = convert(pandoc.Blocks({ pandoc.Plain(title) }), current)
  result.title.text = stringify(title)
  for index, blocks in ipairs(documents) do
    current = index - 1
    result.pieces:insert(convert(blocks, current))
  end
end)
if not converted then
  local message = tostring(problem):gsub("\nstack traceback:.*", "")
  result = { problem = { piece = current, message = message } }
end
io.write(pandoc.json.encode(result))
