if vim.g.loaded_irlens then
  return
end
vim.g.loaded_irlens = true

-- Neovim's content-based detection often classifies IR as LifeLines or lex.
vim.filetype.add({ extension = { ll = "llvm" } })

---@param name string
---@param module_name string the module whose `run_command` implements the command, loaded on first use
---@param options vim.api.keyset.user_command
local function register_command(name, module_name, options)
  vim.api.nvim_create_user_command(name, function(invocation)
    require("irlens." .. module_name).run_command(invocation.args)
  end, options)
end

register_command(
  "IrlensPreview",
  "preview",
  { desc = "Show a transform as a diff before applying it" }
)
register_command("IrlensGraph", "graph", {
  desc = "Open the function's control-flow graph as SVG",
  nargs = "?",
  complete = "file",
})
register_command("IrlensFrame", "frame", { desc = "Show the coroutine's frame" })
register_command(
  "IrlensPasses",
  "passes",
  { desc = "Step through the passes that changed the function" }
)
register_command(
  "IrlensOpt",
  "opt",
  { desc = "Run opt on the buffer and open its pass log", nargs = "?" }
)
register_command("IrlensExplain", "explain", {
  desc = "Show a rule's page",
  nargs = "?",
  complete = function(prefix)
    return require("irlens.explain").complete_rule_id(prefix)
  end,
})
