// The graph beside the timeline: nodes in rows by their distance from a source, joined by arrows.

let graphRun = null;

function nodeButton(node, number) {
  // A fused node's name may break after each plus.
  const name = node.name.split(/(?<=\+)/).flatMap((part) => [part, element("wbr")]);
  const note = node.file?.split("/").at(-1) ?? node.makes ?? "";
  const title = [node.name, `on the ${node.side}`, node.file, node.makes].filter(Boolean).join("\n");
  const button = element("button", { className: `node ${node.side}`, title },
    element("b", {}, ...name), element("small", {}, note));
  button.addEventListener("click", () => update({ node: state.node === number ? null : number }));
  return button;
}

function arrowPaths(from, to, origin, skips) {
  const [a, b] = [from, to].map((node) => node.button.getBoundingClientRect());
  if (skips) {
    // Round the side, past the rows between.
    const [x0, x1] = [a.right - origin.left, b.right - origin.left];
    const [y0, y1] = [a, b].map((box) => box.top + box.height / 2 - origin.top);
    const out = origin.width - 2;
    return [`M${x0} ${y0}C${out} ${y0} ${out} ${y0} ${out - 4} ${(y0 + y1) / 2}S${out} ${y1} ${x1 + 5} ${y1}`,
      `M${x1} ${y1}l6 -3.5v7z`];
  }
  const middle = (box) => box.left + box.width / 2;
  const within = (x, box) => Math.min(Math.max(x, box.left + 14), box.right - 14) - origin.left;
  const x = middle(a.width < b.width ? a : b);
  const [x0, x1, y0, y1] = [within(x, a), within(x, b), a.bottom - origin.top, b.top - origin.top];
  return [`M${x0} ${y0}C${x0} ${y1 - 5} ${x1} ${y0} ${x1} ${y1 - 5}`, `M${x1} ${y1}l-3.5 -6h7z`];
}

function drawArrows() {
  const svg = byId("graph").querySelector("svg");
  const origin = svg.getBoundingClientRect();
  svg.replaceChildren();
  for (const to of graphRun.nodes) {
    for (const from of to.from.map((number) => graphRun.nodes[number])) {
      arrowPaths(from, to, origin, to.rank - from.rank > 1).forEach((d, isHead) => {
        const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
        path.setAttribute("d", d);
        path.classList.toggle("head", isHead === 1);
      });
    }
  }
}

function buildGraph(run) {
  const ranks = [];
  run.nodes.forEach((node, number) => {
    node.rank = Math.max(-1, ...node.from.map((from) => run.nodes[from].rank)) + 1;
    node.button = nodeButton(node, number);
    (ranks[node.rank] ??= withClass("div", "rank")).append(node.button);
  });
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("aria-hidden", "true");
  byId("graph").replaceChildren(withClass("h2", "caption", "Graph"), withClass("div", "drawing", svg, ...ranks));
  graphRun = run;
  drawArrows();
}

function showGraph() {
  const bar = state.selected?.bar;
  const run = bar?.run ?? graphRun ?? trace.runs[0];
  if (run !== graphRun) buildGraph(run);
  run.nodes.forEach((node, number) => {
    node.button.classList.toggle("current", bar?.op.node === number);
    node.button.setAttribute("aria-pressed", state.node === number);
  });
}
