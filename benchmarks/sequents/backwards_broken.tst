trail(a,b) |- path(b,a)
