p->q * chain(q,p) |- ring(p)
chain(p,q) * list(q) |- list(p)

# Labels name the stages at which predicates hold.
p->q * chain[k](q,r) |- [k] < [m'] : chain[m'](p,r)
