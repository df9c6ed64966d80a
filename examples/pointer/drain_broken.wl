# Use after free: the link is read too late.
fields: next;
precondition: chain(p);
while p!=nil do
  q := p;
  free(q);
  p := p.next
od
