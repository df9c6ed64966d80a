path(a,b) * b->c * path(c,nil) |- path(a,nil)
