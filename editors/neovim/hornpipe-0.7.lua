local client
vim.api.nvim_create_autocmd('FileType', {
  pattern = 'ocaml',
  callback = function(event)
    client = client or vim.lsp.start_client({
      name = 'hornpipe',
      cmd = { 'hornpipe', 'lsp' },
      root_dir = vim.fn.getcwd(),
      settings = { hornpipe = { termination = true } },
      on_init = function(it)
        it.notify('workspace/didChangeConfiguration', { settings = it.config.settings })
      end,
    })
    vim.lsp.buf_attach_client(event.buf, client)
    vim.keymap.set('n', 'K', vim.lsp.buf.hover, { buffer = event.buf })
  end,
})
