path(a,b) * pairs(b,c) |- pairs(a,c)
