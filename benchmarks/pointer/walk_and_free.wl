fields: link;
precondition: path(first,nil);
while first!=nil do
  rest := first.link;
  free(first);
  first := rest
od
