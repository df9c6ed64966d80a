pairs(a,b) * pairs(b,c) |- path(a,c)
