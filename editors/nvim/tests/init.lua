-- A minimal user configuration that installs the repository as a plugin manager does.
local package_directory = vim.fn.stdpath("data") .. "/site/pack/plugins/start"
vim.fn.mkdir(package_directory, "p")
assert(vim.uv.fs_symlink(vim.fn.getcwd(), package_directory .. "/irlens"))

local bin_directory = vim.fn.stdpath("data") .. "/bin"
vim.fn.mkdir(bin_directory, "p")
assert(vim.uv.fs_symlink(assert(vim.env.IRLENS, "IRLENS is not set"), bin_directory .. "/irlens"))
vim.env.PATH = bin_directory .. ":" .. vim.env.PATH

vim.lsp.enable("irlens")
