# Frees every other cell of a list.
fields: link;
precondition: path(keep,nil);
while keep!=nil do
  drop := keep.link;
  if drop!=nil then
    after := drop.link;
    keep.link := after;
    free(drop)
  fi;
  keep := keep.link
od
