fields: link;
precondition: path(first,nil);
while first!=nil do
  free(first);
  rest := first.link;
  first := rest
od
