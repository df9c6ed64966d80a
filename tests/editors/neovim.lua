-- Does what a user would in Neovim, and writes what the editor then shows, as JSON.
-- tests/python/test_editors.py starts it and judges the result.

local function wait_for(what, find)
  local found
  vim.wait(60000, function()
    found = find()
    return found ~= nil
  end, 10)
  return found or error('there is no ' .. what .. ': ' .. vim.inspect(vim.diagnostic.get(0)))
end

local function mark(start)
  return wait_for(start, function()
    for _, it in ipairs(vim.diagnostic.get(0)) do
      if vim.startswith(it.message, start) then return it end
    end
  end)
end

local function hover()
  vim.cmd('normal K')
  local window = wait_for('hover', function() return vim.api.nvim_list_wins()[2] end)
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, '\n')
end

local function session()
  local failure = mark('assertion fails')
  local line = vim.fn.getline(failure.lnum + 1)
  local seen = { failure = failure.message, marked = line:sub(failure.col + 1, failure.end_col) }
  vim.fn.search('> 0)')
  vim.cmd('normal! a=')
  seen.verdict = mark('safe').message
  seen.marks = #vim.diagnostic.get(0)
  vim.fn.search('double n >=', 'b')
  repeat
    seen.hover = hover()
  until not seen.hover:find('More ')
  return seen
end

local is_ok, result = pcall(session)
io.stdout:write(vim.fn.json_encode(result))
vim.cmd(is_ok and 'qall!' or 'cquit')
