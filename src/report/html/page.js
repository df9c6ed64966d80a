// Outlines the exact range of the check whose chip is pointed at or focused. All else works without.
function point(line, column) {
  const code = line.querySelector("code");
  const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (column <= texts.currentNode.length) return [texts.currentNode, column];
    column -= texts.currentNode.length;
  }
  return [code, code.childNodes.length];
}

function highlight({ target }) {
  CSS.highlights?.delete("check");
  if (!target.dataset?.range) return;
  const [start, endLine, end] = target.dataset.range.split(" ").map(Number);
  const first = target.parentElement;
  const last = document.getElementById(first.id.replace(/\d+$/, endLine)) ?? first;
  const range = new Range();
  range.setStart(...point(first, start));
  range.setEnd(...point(last, end));
  CSS.highlights?.set("check", new Highlight(range));
}

addEventListener("mouseover", highlight);
addEventListener("focusin", highlight);
