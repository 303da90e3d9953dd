---@type vim.lsp.Config
return {
  cmd = { require("irlens.server").find_executable(), "lsp" },
  filetypes = { "llvm" },
  commands = {
    ["irlens.showFrame"] = function(command)
      local position = command.arguments and command.arguments[2] --[[@as lsp.Position?]]
      if position then
        vim.api.nvim_win_set_cursor(0, { position.line + 1, 0 })
      end
      require("irlens.frame").run_command()
    end,
  },
}
