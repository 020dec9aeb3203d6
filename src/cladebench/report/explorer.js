// The tree explorer. Users' words reach the page only as text nodes, never as markup.
(explorer => {
  "use strict";
  // These are in pixels.
  const ROW = 20, MARGIN = 16, NARROWEST_STEP = 28, WIDEST_STEP = 70, NAMES = 250;
  const MOST_NAMES = 8; // that are listed for a group
  const HEADINGS = ["Character", "Name", "From", "To", "Optimisation", "Kind"];
  const ROLES = { root: "The root", outgroup: "The outgroup", ingroup: "The ingroup" };

  const [menu, search, count, caption, view, svg, details, source] = [
    "select", "input", ".count", ".caption", ".view", "svg", ".details", "script[type]",
  ].map(selector => explorer.querySelector(selector));
  const { taxa, trees } = JSON.parse(source.textContent);
  let tree, nodes, chosen = null;

  function html(tag, ...contents) {
    const element = document.createElement(tag);
    element.append(...contents);
    return element;
  }

  function shape(tag, attributes, ...contents) {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...contents);
    return element;
  }

  const isTip = node => node.taxon !== null;
  const nameOf = tip => taxa[tip.taxon].runs.map(([text]) => text).join("");
  const styledName = tip =>
    taxa[tip.taxon].runs.map(([text, italic]) => (italic ? html("i", text) : text));
  const titleOf = node =>
    isTip(node) ? nameOf(node) : node.number ? `Node ${node.number}` : ROLES[node.role] ?? "A group";
  const searchable = text =>
    text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[\s_]+/g, " ").trim().toLowerCase();

  // Give each node its children, its tips and its place. Parents come before their children.
  function layOut() {
    nodes = tree.nodes.map((node, index) => ({ ...node, index, children: [] }));
    let rows = 0;
    for (const node of nodes) {
      node.above = nodes[node.parent];
      node.above?.children.push(node);
      if (isTip(node)) node.y = MARGIN + ROW * rows++;
    }
    for (const node of [...nodes].reverse()) {
      const below = node.children;
      node.tips = isTip(node) ? [node] : below.flatMap(child => child.tips);
      node.height = Math.max(0, ...below.map(child => child.height + 1));
      node.size = below.reduce((sum, child) => sum + child.size, 1);
      if (below.length) node.y = (below[0].y + below.at(-1).y) / 2;
    }
    const fitting = (view.clientWidth - NAMES - MARGIN) / nodes[0].height;
    const step = Math.min(Math.max(fitting, NARROWEST_STEP), WIDEST_STEP);
    for (const node of nodes) node.x = MARGIN + step * (nodes[0].height - node.height);
  }

  function drawNode(node) {
    const { x, y, children } = node;
    const stem = `M${node.above ? node.above.x : x},${y}H${x}`;
    const upright = children.length ? `M${x},${children[0].y}V${children.at(-1).y}` : "";
    node.element = shape(
      "g",
      { class: "node", role: "treeitem", tabindex: -1, "aria-label": titleOf(node) },
      shape("path", { class: "reach", d: stem }),
      shape("path", { class: "branch", d: stem + upright }),
    );
    node.level = node.above ? node.above.level + 1 : 1;
    node.element.setAttribute("aria-level", node.level);
    if (isTip(node)) {
      const runs = taxa[node.taxon].runs.map(([text, italic]) =>
        shape("tspan", { "font-style": italic ? "italic" : "normal" }, text));
      node.box = shape("rect", { x: x + 2, y: y - 9, height: 18, rx: 3 });
      node.text = shape("text", { x: x + 6, y }, ...runs);
    } else {
      const width = node.number ? 24 : 12;
      node.box = shape("rect", { x: x - width / 2, y: y - 6, width, height: 12, rx: 6 });
      node.text = shape("text", { x, y }, node.number ?? "");
    }
    node.element.append(node.box, node.text);
    node.element.classList.toggle("group", !isTip(node));
    node.element.classList.toggle("opposed", node.opposed);
    node.element.classList.toggle("focal", isTip(node) && taxa[node.taxon].focal);
    node.element.addEventListener("click", () => choose(node, true));
    node.element.addEventListener("keydown", event => move(node, event));
    return node.element;
  }

  // A name cannot be measured while the explorer is folded away, so this runs again once it shows.
  function fitNames() {
    const tips = nodes[0].tips, widths = tips.map(tip => tip.text.getComputedTextLength() + 8);
    tips.forEach((tip, index) => tip.box.setAttribute("width", widths[index]));
    svg.setAttribute("width", tips[0].x + Math.max(...widths) + MARGIN);
    svg.setAttribute("height", tips.at(-1).y + MARGIN);
  }

  function members(node) {
    const listed = node.tips.slice(0, MOST_NAMES).flatMap(tip => ["; ", ...styledName(tip)]);
    const more = node.tips.length - MOST_NAMES;
    const rest = more > 0 ? ` and ${more} more` : "";
    return html("p", `${node.tips.length} taxa: `, ...listed.slice(1), rest);
  }

  function apomorphies(node) {
    if (node.role === "root") return "";
    if (!tree.diagnosed) return html("p", "Apomorphies were not worked out for this method.");
    if (node.role === "outgroup")
      return html("p", "Changes between the outgroup and the ingroup are listed at the ingroup.");
    if (!node.changes.length) return html("p", "No apomorphies.");
    const row = (tag, cells) => html("tr", ...cells.map(cell => html(tag, cell)));
    const rows = node.changes.map(change =>
      row("td", [...change.slice(0, -1), change.at(-1) ? "unique" : "homoplastic"]));
    return html("table", html("thead", row("th", HEADINGS)), html("tbody", ...rows));
  }

  function describe(node) {
    const supports = node.supports.map(([name, value]) => `${name}: ${value}`).join("; ");
    details.replaceChildren(
      html("h4", ...(isTip(node) ? styledName(node) : [titleOf(node)])),
      isTip(node) ? "" : members(node),
      supports && html("p", supports),
      apomorphies(node),
    );
    details.scrollTop = 0;
  }

  // Scroll only the tree's own frame, and only if the node is out of it.
  function reveal(node) {
    const outside = (place, start, size) => place < start + ROW || place > start + size - ROW;
    if (outside(node.y, view.scrollTop, view.clientHeight))
      view.scrollTop = node.y - view.clientHeight / 2;
    const end = node.x + (isTip(node) ? node.text.getComputedTextLength() : 0);
    if ([node.x, end].some(x => outside(x, view.scrollLeft, view.clientWidth)))
      view.scrollLeft = node.x - view.clientWidth / 3;
  }

  // Mark a node and its descendants. The Tab key stops at that node, or else at the root.
  function mark(node) {
    for (const { element, index } of nodes) {
      const inside = node && index >= node.index && index < node.index + node.size;
      element.classList.toggle("inside", Boolean(inside));
      element.setAttribute("aria-selected", index === node?.index);
      element.setAttribute("tabindex", index === (node?.index ?? 0) ? 0 : -1);
    }
  }

  function choose(node, focus) {
    chosen = node;
    mark(node);
    describe(node);
    reveal(node);
    if (focus) node.element.focus({ preventScroll: true });
  }

  function move(node, event) {
    const targets = new Map([
      ["ArrowUp", nodes[node.index - 1]], ["ArrowDown", nodes[node.index + 1]],
      ["ArrowLeft", node.above], ["ArrowRight", node.children[0]],
      ["Home", nodes[0]], ["End", nodes.at(-1)], ["Enter", node], [" ", node],
    ]);
    if (!targets.has(event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    choose(targets.get(event.key) ?? node, true);
  }

  function matches() {
    const wanted = searchable(search.value);
    const found = nodes[0].tips.filter(tip => wanted && searchable(nameOf(tip)).includes(wanted));
    for (const tip of nodes[0].tips) tip.element.classList.toggle("found", found.includes(tip));
    count.textContent = !wanted ? "" : found.length === 1 ? "1 match" : `${found.length} matches`;
    return found;
  }

  // The chosen group stays chosen from one method to the next, if that has it.
  function showMethod() {
    tree = trees[menu.selectedIndex];
    caption.textContent = tree.caption;
    layOut();
    // A node is drawn after its children, so that its number covers their branches.
    svg.replaceChildren(...nodes.map(drawNode).reverse());
    fitNames();
    matches();
    const same = nodes.find(node => node.clade === chosen?.clade);
    if (same) return choose(same, false);
    mark(null);
    const absent = chosen && `${titleOf(chosen)} is not on this tree.`;
    details.replaceChildren(html("p", absent || "No node is chosen."));
  }

  menu.addEventListener("change", showMethod);
  search.addEventListener("input", () => {
    const [first] = matches();
    if (first) choose(first, false);
  });
  search.addEventListener("keydown", event => {
    const found = event.key === "Enter" ? matches() : [];
    if (found.length) choose(found[(found.indexOf(chosen) + 1) % found.length], false);
  });
  showMethod();
  new ResizeObserver(fitNames).observe(explorer.querySelector(".controls"));
})(document.currentScript.parentElement);
