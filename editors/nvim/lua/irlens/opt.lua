--- :IrlensOpt
local server = require("irlens.server")

local M = {}

---@type vim.SystemObj?
local active_process

--- Returns `vim.g.irlens_opt`, or else `opt` on PATH, or else the newest `opt-N` there.
---@return string?
function M.find_executable()
  local candidates = { vim.g.irlens_opt or "opt" }
  if not vim.g.irlens_opt then
    for version = 30, 14, -1 do
      table.insert(candidates, "opt-" .. version)
    end
  end
  return vim.iter(candidates):find(function(name)
    return vim.fn.executable(name) == 1
  end)
end

--- Returns the flag that makes a loop pass print its function. LLVM < 20 must print the module.
---@param executable string
---@return string
local function get_print_scope_flag(executable)
  local version_output = vim.system({ executable, "--version" }):wait(5000).stdout or ""
  local version = tonumber(version_output:match("LLVM version (%d+)")) or 0
  return version >= 20 and "-print-loop-func-scope" or "-print-module-scope"
end

---@param file_stem string
---@param log string
local function open_pass_log(file_stem, log)
  local log_directory = vim.fn.tempname()
  vim.fn.mkdir(log_directory)
  local path = vim.fs.joinpath(log_directory, file_stem .. ".passes.ll")
  local file = assert(io.open(path, "wb"))
  file:write(log)
  file:close()
  vim.cmd.split(vim.fn.fnameescape(path))
end

---@param pipeline string the value of `-passes`; if empty, the running opt is cancelled
function M.run_command(pipeline)
  if active_process then
    active_process:kill("sigterm")
    active_process = nil
    vim.notify("irlens: cancelled opt")
  elseif pipeline == "" then
    server.show_warning("missing pipeline argument; example: :IrlensOpt default<O2>")
  end
  if pipeline == "" then
    return
  end
  local executable = M.find_executable()
  if not executable then
    return server.show_warning(
      ("cannot find %s; install LLVM or set vim.g.irlens_opt"):format(vim.g.irlens_opt or "opt")
    )
  end

  local file_stem = vim.fn.expand("%:t:r")
  local command = {
    executable,
    "-passes=" .. pipeline,
    "-print-changed",
    get_print_scope_flag(executable),
    "-disable-output",
  }
  local input_lines = vim.api.nvim_buf_get_lines(0, 0, -1, false)
  vim.notify(("irlens: running %s; :IrlensOpt without arguments cancels it"):format(executable))
  local process
  ---@param result vim.SystemCompleted
  local function handle_exit(result)
    if active_process ~= process then
      return
    end
    active_process = nil
    local log = result.stderr or ""
    local has_dumps = log:find("*** IR Dump", 1, true)
    if has_dumps then
      open_pass_log(file_stem, log)
    end
    if result.code ~= 0 or result.signal ~= 0 then
      local reason = has_dumps and "the pass log is incomplete" or vim.trim(log)
      server.show_warning(("%s failed: %s"):format(executable, reason))
    elseif not has_dumps then
      server.show_warning("the pipeline ran no passes")
    end
  end
  process = vim.system(command, { stdin = input_lines }, vim.schedule_wrap(handle_exit))
  active_process = process
end

return M
