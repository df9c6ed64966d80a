(* Pagination: the last page is never empty, and no item is left over. *)
let page_size = 25
let pages items = (items + page_size - 1) / page_size

let on_page items page = min page_size (items - (page * page_size))
(*@ n = on_page items page
    requires 0 <= page < pages items
    ensures  1 <= n <= page_size *)
