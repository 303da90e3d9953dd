--- :IrlensFrame
local server = require("irlens.server")
local view = require("irlens.view")

local M = {}

---@class irlens.FrameValue
---@field name string
---@field detail string
---@field range lsp.Range?
---@field liveAcross integer[] 0-based indices into the frame's suspends

---@class irlens.FrameField
---@field offset integer
---@field size integer
---@field values irlens.FrameValue[] empty for padding; several if allocas share the field

---@class irlens.Frame
---@field function string
---@field size integer
---@field align integer
---@field isUnsplittable boolean
---@field suspends { name: string, range: lsp.Range }[]
---@field fields irlens.FrameField[]

---@class irlens.FrameRow
---@field cells string[]
---@field range lsp.Range?

---@param frame irlens.Frame
---@return irlens.FrameRow[]
local function build_rows(frame)
  local rows = { { cells = { "offset", "size", "value", "live across", "" } } }
  for _, field in ipairs(frame.fields) do
    local offset, size = tostring(field.offset), tostring(field.size)
    if #field.values == 0 then
      table.insert(rows, { cells = { offset, size, "(padding)", "", "" } })
    end
    for _, value in ipairs(field.values) do
      local suspends = vim.tbl_map(function(index)
        return index + 1
      end, value.liveAcross)
      local cells = { offset, size, value.name, table.concat(suspends, " "), value.detail }
      table.insert(rows, { cells = cells, range = value.range })
      offset, size = "", "shared"
    end
  end
  table.insert(rows, { cells = {} })
  for index, suspend in ipairs(frame.suspends) do
    local cells =
      { "suspend", tostring(index), suspend.name, "line " .. suspend.range.start.line + 1 }
    table.insert(rows, { cells = cells, range = suspend.range })
  end
  if frame.isUnsplittable then
    table.insert(
      rows,
      { cells = { "", "", "LLVM cannot split this coroutine; see its warnings." } }
    )
  end
  return rows
end

--- Pads the cells to equal column widths. The first two columns are numeric and right-aligned.
---@param rows irlens.FrameRow[]
---@return string[]
local function format_rows(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row.cells) do
      widths[column] = math.max(widths[column] or 0, vim.fn.strdisplaywidth(cell))
    end
  end
  return vim.tbl_map(function(row)
    local line = ""
    for column, cell in ipairs(row.cells) do
      local padding = (" "):rep(widths[column] - vim.fn.strdisplaywidth(cell))
      line = line .. " " .. (column <= 2 and padding .. cell or cell .. padding) .. " "
    end
    return (line:gsub(" +$", ""))
  end, rows)
end

---@param frame irlens.Frame
---@param client vim.lsp.Client
local function open_frame_window(frame, client)
  local source_window = vim.api.nvim_get_current_win()
  local rows = build_rows(frame)
  local lines = format_rows(rows)
  local title = (" %s: %d bytes, align %d, if split now "):format(
    frame["function"],
    frame.size,
    frame.align
  )
  local width = vim.fn.strdisplaywidth(title)
  for _, line in ipairs(lines) do
    width = math.max(width, vim.fn.strdisplaywidth(line) + 1)
  end
  width = math.max(1, math.min(width, vim.o.columns - 4))
  local height = math.max(1, math.min(#lines, vim.o.lines - 6))

  local buffer = view.create_scratch_buffer("llvm")
  view.set_lines(buffer, lines)
  local window = vim.api.nvim_open_win(buffer, true, {
    relative = "editor",
    row = math.floor((vim.o.lines - height) / 2) - 1,
    col = math.floor((vim.o.columns - width) / 2),
    width = width,
    height = height,
    style = "minimal",
    border = "rounded",
    title = title,
    footer = " <CR> go to the value   q close ",
  })
  vim.wo[window][0].cursorline = true
  vim.wo[window][0].wrap = false
  view.set_keymap({ buffer }, "q", "Close the frame", vim.cmd.close)
  view.set_keymap({ buffer }, "<CR>", "Go to the value", function()
    local range = rows[vim.fn.line(".")].range
    if range then
      vim.cmd.close()
      view.jump_to_position(source_window, range.start, client.offset_encoding)
    end
  end)
end

function M.run_command()
  server.request_at_cursor(
    "irlens/frame",
    "the cursor is not in a coroutine that is not yet split and has no errors",
    open_frame_window
  )
end

return M
