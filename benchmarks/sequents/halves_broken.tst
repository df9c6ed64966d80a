Half(n,h) |- Below(n,h)
