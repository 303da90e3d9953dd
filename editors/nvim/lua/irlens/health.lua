--- :checkhealth irlens
local M = {}

local function check_server()
  local command = (vim.lsp.config.irlens or {}).cmd
  if type(command) ~= "table" then
    return vim.health.info("The server is started by a custom `cmd` function")
  end
  local server_executable = command[1]
  if vim.fn.executable(server_executable) == 0 then
    return vim.health.error(("Cannot find the server `%s`"):format(server_executable), {
      "Put irlens on PATH, or run `cargo build --release` in the plugin's directory.",
    })
  end
  local result = vim.system({ server_executable, "--version" }, { text = true }):wait(5000)
  if result.code == 0 and vim.startswith(result.stdout or "", "irlens ") then
    vim.health.ok(("%s at %s"):format(vim.trim(result.stdout), vim.fn.exepath(server_executable)))
  else
    vim.health.error(
      ("`%s --version` did not print an irlens version"):format(server_executable),
      result.stderr
    )
  end
end

function M.check()
  vim.health.start("irlens")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Neovim 0.11 or later is required")
  end
  check_server()

  if vim.lsp.is_enabled("irlens") then
    vim.health.ok("The server is enabled")
  else
    vim.health.warn("The server is not enabled", 'Add vim.lsp.enable("irlens") to init.lua.')
  end

  local filetype = vim.filetype.match({ filename = "a.ll", contents = { "%pair = type {}" } })
  if filetype == "llvm" then
    vim.health.ok(".ll files have the filetype llvm")
  else
    vim.health.error((".ll files have the filetype %s, not llvm"):format(filetype))
  end

  local opt_executable = require("irlens.opt").find_executable()
  if opt_executable then
    vim.health.ok(":IrlensOpt runs " .. vim.fn.exepath(opt_executable))
  else
    vim.health.info("opt was not found on PATH; only :IrlensOpt requires it")
  end
end

return M
