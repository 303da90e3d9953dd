--- Test helpers that simulate user input and inspect the editor's state.
local M = {}

M.fixtures_directory = vim.fn.getcwd() .. "/editors/fixtures"

---@type string[] the messages passed to vim.notify
M.messages = {}

function M.reset_state()
  vim.cmd("silent! fclose! | silent! tabonly! | silent! only! | enew!")
  M.messages = {}
  vim.g.irlens_opt = nil
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.notify = function(message)
    table.insert(M.messages, message)
  end
end

---@generic T
---@param description string
---@param condition fun(): T?
---@return T
function M.wait_until(description, condition)
  local result
  local function poll_condition()
    result = condition()
    return result and true or false
  end
  assert(vim.wait(30000, poll_condition, 10), "timed out waiting for " .. description)
  return result
end

---@param text string
function M.wait_for_message(text)
  M.wait_until("the message: " .. text, function()
    return table.concat(M.messages, "\n"):find(text, 1, true)
  end)
end

---@param text string
---@param expected string
function M.assert_contains(text, expected)
  assert(text:find(expected, 1, true), ("%q is not in:\n%s"):format(expected, text))
end

function M.assert_equal(actual, expected)
  assert(
    vim.deep_equal(actual, expected),
    vim.inspect(actual) .. " does not equal " .. vim.inspect(expected)
  )
end

---@param buffer integer?
---@return string
function M.get_buffer_text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), "\n") .. "\n"
end

---@param command string[]
---@param input string?
---@return string
function M.run_process(command, input)
  local result = vim.system(command, { stdin = input }):wait()
  assert(result.code == 0, result.stderr)
  return result.stdout or ""
end

--- Compiles and runs `ir`, and returns its stdout.
---@param ir string
---@return string
function M.compile_and_run(ir)
  local executable = vim.fn.tempname()
  M.run_process({ "clang++-22", "-pthread", "-x", "ir", "-", "-o", executable }, ir)
  return M.run_process({ executable })
end

function M.wait_for_server()
  M.wait_until("the server", function()
    return vim.lsp.get_clients({ name = "irlens", bufnr = 0 })[1]
  end)
end

--- Opens a new .ll file that contains `ir`.
---@param ir string
function M.open_ir(ir)
  local path = vim.fn.tempname() .. ".ll"
  vim.fn.writefile(vim.split(ir, "\n", { trimempty = true }), path)
  vim.cmd.edit(path)
  M.wait_for_server()
end

---@param name string
function M.open_fixture(name)
  M.open_ir(table.concat(vim.fn.readfile(M.fixtures_directory .. "/" .. name), "\n"))
end

---@param text string
function M.move_cursor_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "cW") > 0, text .. " is not in the buffer")
end

local coroutine_ir

--- Opens clang's IR of drain.cpp and moves the cursor to the warning in the loop's header.
---@return vim.Diagnostic
function M.open_coroutine()
  local source, flags =
    M.fixtures_directory .. "/drain.cpp", "@" .. M.fixtures_directory .. "/drain.flags"
  coroutine_ir = coroutine_ir or M.run_process({ "clang++-22", flags, source, "-o", "-" })
  M.open_ir(coroutine_ir)
  local warning = M.wait_until("the warning", function()
    return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
      return diagnostic.code == "rotate-in-coroutine"
    end)
  end)
  vim.api.nvim_win_set_cursor(0, { warning.lnum + 1, warning.col })
  return warning
end

--- Stubs vim.ui.select to select the first item that starts with `prefix`.
---@param prefix string
function M.stub_selection(prefix)
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(items, options, on_choice)
    on_choice(vim.iter(items):find(function(item)
      return vim.startswith(options.format_item(item), prefix)
    end))
  end
end

---@param keys string
function M.press_keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mx", false)
end

--- Runs a command and waits until another window has the focus.
---@param command string
function M.run_and_wait_for_window(command)
  local window = vim.api.nvim_get_current_win()
  vim.cmd(command)
  M.wait_until("the window of :" .. command, function()
    return vim.api.nvim_get_current_win() ~= window
  end)
end

--- Returns the text of the windows in diff mode, from left to right.
---@return string, string
function M.get_diff_texts()
  local texts = {}
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    if vim.wo[window].diff then
      table.insert(texts, M.get_buffer_text(vim.api.nvim_win_get_buf(window)))
    end
  end
  M.assert_equal(#texts, 2)
  return texts[1], texts[2]
end

return M
