vim.bo.commentstring = "; %s"
vim.bo.comments = ":;"
-- A name is one word, sigil included, so that * and # find its uses.
vim.opt_local.iskeyword:append({ "%", "@-@", ".", "$" })
vim.b.undo_ftplugin = (vim.b.undo_ftplugin and vim.b.undo_ftplugin .. " | " or "")
  .. "setlocal commentstring< comments< iskeyword<"
