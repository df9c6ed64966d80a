path(a,b) * b->c * path(c,a) |- path(a,nil)
