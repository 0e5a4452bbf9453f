-- Translate TeX to Typst, and refuse whatever would be lost or spoilt on the way.

local maths = {}

local REFUSED = {
  { "`", "write \\$ for a dollar sign" },
  { "\\!", "\\! makes symbols overprint; leave it out" },
  { "\\tag%f[%A]", "\\tag would be lost; name the equation in the text" },
  { "\\label%f[%A]", "\\label would be lost; name the equation in the text" },
  { "\\rm%f[%A]", "write \\mathrm{...} in place of {\\rm ...}" },
  { "\\bf%f[%A]", "write \\mathbf{...} in place of {\\bf ...}" },
  { "\\operatorname%*", "\\operatorname* would lose its limits; write \\arg\\max_\\theta" },
}

local function refuse(tex, advice)
  error(("cannot typeset %s: %s"):format((tex:gsub("%s+", " ")), advice), 0)
end

-- Pandoc's translation is right but loosely spaced; these bring it to what TeX would print.
local function tighten(code, tex)
  local opening, body, closing = code:match("^(%$ ?)(.-)( ?%$)$")
  body = body:gsub("([^\\]) \\|", "%1\\|"):gsub("\\| ", "\\|") -- |x|
  body = body:gsub('"(%a+)" \\([(%[])', 'op("%1") \\%2') -- \operatorname{Var}(x)
  body = body:gsub('(upright%("%a+"%)) \\([(%[])', "class(\"normal\", %1)\\%2") -- \text{Poisson}(x)
  body = body:gsub("#scale%(x: (%d+)%%, y: %d+%%%)%[\\?([][(){}|])%]", "stretch(\\%2, size: #%1%%)") -- \big(
  body = body:gsub(' "%) ', ' ")') -- \text{for } x
  body = body:gsub("dot%(tilde%.op%)", 'class("relation", %0)') -- \dot{\sim}
  if tex:find("{,}") then body = body:gsub("(%d) \\, %f[%d]", '%1 class("normal", \\,) ') end
  return opening .. body .. closing
end

function maths.to_typst(formula)
  local tex = formula.text
  for _, rule in ipairs(REFUSED) do
    if tex:gsub("\\\\", " "):find(rule[1]) then refuse("$" .. tex .. "$", rule[2]) end
  end
  -- A bar that pairs with nothing would not grow.
  local sized = tex:gsub("\\left%.(.-)\\right|", function(inner)
    return not inner:find("\\left[.|]") and not inner:find("\\right%.") and inner .. "\\bigg|"
  end)
  local document = pandoc.Pandoc({ pandoc.Plain(pandoc.Math(formula.mathtype, sized)) })
  local warnings, code = pandoc.log.silence(function()
    return pandoc.write(document, "typst", { wrap_text = "none" })
  end)
  -- When it cannot translate, pandoc writes the TeX as escaped text.
  code = code:match("^%$.*%$")
  if not code then
    local command = pandoc.json.encode(warnings):match("unexpected control sequence \\(\\%a+)")
    refuse("$" .. tex .. "$", command and command .. " is an unknown command"
      or "it has an unknown command, an unclosed brace or \\\\ outside aligned")
  end
  return tighten(code, tex)
end

-- Return the first stretch of prose that looks like TeX, and what to do about it.
local function find_untypeset(blocks)
  local found, advice
  local function inspect(block)
    local function blank() return pandoc.Str("x") end
    local text = pandoc.utils.stringify(block.content:walk({ Math = blank, Code = blank }))
    local prices_aside = text:gsub("%$%d", "")
    if found then
      return
    elseif text:find("\\begin%s*{") then
      found, advice = text:match("\\begin%s*{[^}]*}?"), "put it between $$ and $$, with no blank line"
    elseif prices_aside:find("%$") and (text:find("%$.*%$") or text:find("[\\^_]") or text:find("^%$")) then
      found = pandoc.text.sub(text:match("%$.*%$") or text:match("%$.*"), 1, 60)
      advice = "write $x$ with no space inside the dollars, no digit after them and no blank line"
        .. " between them, or \\$ for a dollar sign"
    end
  end
  blocks:walk({ Para = inspect, Plain = inspect, Header = inspect })
  return found, advice
end

-- `without_escapes` reads the text again with no \$ or \\, which were meant as they stand.
function maths.refuse_untypeset(blocks, without_escapes)
  local found, advice = find_untypeset(blocks)
  if found and find_untypeset(without_escapes()) then refuse(found, advice) end
end

return maths
