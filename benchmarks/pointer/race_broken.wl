# Like race.wl, but the wrong pointer is tested.
fields: link;
precondition: path(slow,nil);
fast := slow;
while fast!=nil do
  fast := fast.link;
  if slow!=nil then
    fast := fast.link;
    slow := slow.link
  fi
od
