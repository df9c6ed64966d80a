# Frees a list.
fields: next;
precondition: chain(p);
while p!=nil do
  q := p;
  p := p.next;
  free(q)
od
