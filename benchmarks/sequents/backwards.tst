trail(a,b) |- path(a,b)
