// The top of the page: what ran, and what it adds up to.

function shareMeter(share) {
  const fill = element("span");
  fill.style.width = percent(share);
  return withClass(
    "span", "share", withClass("span", "meter", fill), element("span", {}, percent(share)));
}

const limitClass = (run, resource) => (resource === run.bottleneck_resource ? "limit" : "");
const rateText = (run) => `${bytesText(run.bytes_per_second)}/s`;
const overlapText = (run) => `${run.overlap.toFixed(2)}×`;

// What is to be typed stands out, and stays on one line.
function adviceOf(run) {
  const parts = run.advice.split(/(--schedule \w+|--depth \d+|--\w+|'\w+'|pinned = yes)/);
  return parts.map((part, n) => (n % 2 ? element("code", {}, part.replaceAll("'", "")) : part));
}

const notesOf = (run) => [...(run.deadline ? [`${run.deadline}. `] : []), ...adviceOf(run)];

function card(id, caption, ...children) {
  return element("div", { id, className: "card" }, withClass("h2", "caption", caption), ...children);
}

function figureCards(run) {
  const shares = Object.entries(run.busy).map(([resource, share]) =>
    withClass("div", limitClass(run, resource), resource, shareMeter(share)),
  );
  const path = `${run.bottleneck_resource}, ${percent(run.bottleneck_share)} of the critical path`;
  return [
    card("overlap", "Overlap",
      withClass("p", "big", overlapText(run)),
      withClass("p", "soft", "ops under way at once, on average")),
    card("bottleneck", `Bottleneck · ${path}`,
      withClass("p", "big", run.bottleneck),
      element("p", { id: "advice" }, ...adviceOf(run))),
    card("busy", "Busy share", withClass("div", "shares", ...shares)),
  ];
}

function figureTable(runs) {
  const resources = [...new Set(runs.flatMap((run) => Object.keys(run.busy)))];
  const headings = [ofSchedules ? "schedule" : "config", "rate, traced", "overlap", ...resources, "bottleneck"];
  const row = (run) => element(
    "tr", {}, element("th", { scope: "row" }, run.name), element("td", {}, rateText(run)),
    element("td", {}, overlapText(run)),
    ...resources.map(
      (r) => withClass("td", limitClass(run, r), r in run.busy ? shareMeter(run.busy[r]) : "–")),
    element("td", {}, run.bottleneck));
  const table = element("table", {},
    element("thead", {}, element("tr", {}, ...headings.map((h) => withClass("th", "caption", h)))),
    element("tbody", {}, ...runs.map(row)));
  return element("div", { id: "table", className: "card" }, table);
}

function showFigures() {
  const run = trace.runs.at(-1);
  const batches =
    `${countOf(run.batches, "batch", "batches")} of ${countOf(run.batch, "frame", "frames")}`;
  const settings = !stacked
    ? [run.schedule, batches, `depth ${run.depth}`, rateText(run), run.deadline].filter(Boolean)
    : ofSchedules
      ? [`${trace.runs.length} schedules`, batches, `depth ${run.depth}`]
      : [`${trace.runs.length} configs at once`];
  byId("title").textContent = trace.title;
  byId("settings").textContent = settings.join(" · ");
  byId("device").textContent = trace.device;
  byId("device").classList.toggle("modelled", trace.modelled);
  byId("window").textContent = trace.runs.find((r) => r.window)?.window ?? "";
  byId("window").hidden = !byId("window").textContent;
  byId("figures").append(...(stacked ? [figureTable(trace.runs)] : figureCards(run)));
}
