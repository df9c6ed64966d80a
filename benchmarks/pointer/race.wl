# Finds the middle of a list, with one pointer that goes twice as fast as the other.
fields: link;
precondition: path(slow,nil);
fast := slow;
while fast!=nil do
  fast := fast.link;
  if fast!=nil then
    fast := fast.link;
    slow := slow.link
  fi
od
