vim.lsp.config('hornpipe', {
  cmd = { 'hornpipe', 'lsp' },
  filetypes = { 'ocaml' },
  root_markers = { 'dune-project', '.git' },
  settings = { hornpipe = { termination = true } },
})
vim.lsp.enable('hornpipe')
vim.diagnostic.config({ virtual_text = true })
