p->q * chain(q,p) |- ring(p)
chain(p,q) |- list(p)
