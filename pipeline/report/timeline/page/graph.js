// The graph beside the timeline: nodes in rows by their distance from a source, joined by arrows.

const ROW_GAP = 16; // as in the style sheet

let graphRun = null;

function nodeButton(node, number) {
  // A fused node's name may break after each plus.
  const name = node.name.split(/(?<=\+)/).flatMap((part) => [part, element("wbr")]);
  const note = node.file?.split("/").at(-1) ?? node.makes ?? "";
  const title =
    [node.name, `on the ${node.side}`, node.file, node.makes].filter(Boolean).join("\n");
  const button = element("button", { className: `node ${node.side}`, title },
    element("b", {}, ...name), element("small", {}, note));
  button.addEventListener("click", () => update({ node: state.node === number ? null : number }));
  return button;
}

// An arrow's line and head. One that must pass other rows goes round the nearer side.
function arrowPaths(from, to, origin) {
  const [a, b] = [from, to].map((node) => node.button.getBoundingClientRect());
  const middle = (box) => box.left + box.width / 2;
  const within = (x, box) => Math.min(Math.max(x, box.left + 12), box.right - 12) - origin.left;
  const [y0, y1] = [a.bottom - origin.top, b.top - origin.top];
  const head = (x) => `M${x} ${y1}l-3.5 -6h7z`;
  if (y1 - y0 < 2 * ROW_GAP) {
    const x = middle(a.width < b.width ? a : b);
    const [x0, x1] = [within(x, a), within(x, b)];
    return [`M${x0} ${y0}C${x0} ${y1 - 5} ${x1} ${y0} ${x1} ${y1 - 5}`, head(x1)];
  }
  const side = middle(b) < middle(origin) - 1 ? 11 : origin.width - 11;
  const [x0, x1] = [a, b].map((box) => within(side + origin.left, box));
  return [`M${x0} ${y0}v5H${side}V${y1 - 10}H${x1}v5`, head(x1)];
}

function drawArrows() {
  const svg = byId("graph").querySelector("svg");
  const origin = svg.getBoundingClientRect();
  svg.replaceChildren();
  for (const to of graphRun.nodes) {
    for (const from of to.from.map((number) => graphRun.nodes[number])) {
      arrowPaths(from, to, origin).forEach((d, isHead) => {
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
  byId("graph").replaceChildren(
    withClass("h2", "caption", "Graph"), withClass("div", "drawing", svg, ...ranks));
  byId("graph").classList.toggle("wide", ranks.some((rank) => rank.children.length > 1));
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
