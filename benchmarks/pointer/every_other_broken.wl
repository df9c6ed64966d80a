# Like every_other.wl, but the freed cell stays linked.
fields: link;
precondition: path(keep,nil);
while keep!=nil do
  drop := keep.link;
  if drop!=nil then
    after := drop.link;
    free(drop)
  fi;
  keep := keep.link
od
