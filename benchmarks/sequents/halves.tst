Half(n,h) |- Below(h,n)
