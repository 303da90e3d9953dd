-- Plugin managers put the repository's root on 'runtimepath'; the plugin is in editors/nvim.
local repository_root = vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)))
local plugin_directory = vim.fs.joinpath(repository_root, "editors", "nvim")
vim.opt.runtimepath:prepend(plugin_directory)
dofile(vim.fs.joinpath(plugin_directory, "plugin", "irlens.lua"))

-- An earlier vim.lsp.enable() may have cached a configuration that lacks the plugin's defaults.
vim.lsp.config("irlens", {})
