// Draws the lanes, the axis and the overview. The work follows the pixels, not the number of ops.

const BAR_INK = "#10151c";
const FADED = 0.28;
const COLUMN = 2; // pixels

const themeColour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// A cleared canvas that counts in CSS pixels and shows the times `from` to `to`.
function painterOf(canvas, from = state.from, to = state.to) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const ratio = Math.min(devicePixelRatio, 16384 / height); // browsers refuse a taller canvas
  [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  pen.font = `11.5px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  pen.textAlign = "center";
  const pixel = (to - from) / width;
  return { pen, width, height, from, to, pixel, x: (time) => (time - from) / pixel };
}

function ticksOf(p) {
  const least = 110 * p.pixel;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  const times = [];
  for (let n = Math.ceil(p.from / step); n * step <= p.to; n++) times.push(n * step);
  return { step, times };
}

// The op's name and `ending`, with as much of the name as fits; "" if too little does.
function fittingName(pen, op, ending, room) {
  const fits = (name) => pen.measureText(name + ending).width <= room;
  const whole = [op.name, op.label].find(fits);
  if (whole) return whole + ending;
  for (const letters = [...op.label].slice(0, room / 5); letters.length >= 2; letters.pop())
    if (fits(`${letters.join("")}…`)) return `${letters.join("")}…${ending}`;
  return "";
}

// A tall bar has its name above its batch, a low one beside it.
function drawLabel(p, bar, box) {
  const { pen } = p;
  const [left, right] = [Math.max(box.left, 0), Math.min(box.left + box.width, p.width)];
  const [x, y, room] = [(left + right) / 2, box.top + box.height / 2 + 1, right - left - 2];
  if (pen.measureText(bar.batch).width > room) return;
  const tall = box.height >= 28;
  const name = fittingName(pen, bar.op, tall ? "" : ` ${bar.batch}`, room);
  pen.fillStyle = BAR_INK;
  if (tall && name) pen.fillText(bar.batch, x, y + 7);
  pen.fillText(name || bar.batch, x, tall && name ? y - 7 : y);
}

function boxOf(p, mark) {
  const { top, height, uses } = mark.lane;
  const pad = uses === "issuing" ? height / 5 : height > 24 ? 3 : height > 12 ? 2 : 0.5;
  const [left, right] = [Math.max(p.x(mark.begin), -9), Math.min(p.x(mark.end), p.width + 9)];
  const width = Math.max(right - left - (right - left > 3 ? 1 : 0), uses === "issuing" ? 2 : 1);
  return { left, top: top + pad, width, height: height - 2 * pad };
}

function opacityOf(bar) {
  const picked = bar.op.node === state.node && (ofSchedules || bar.run === graphRun);
  return state.node === null || picked ? 1 : FADED;
}

function drawMark(p, mark) {
  const { pen } = p;
  const box = boxOf(p, mark);
  pen.globalAlpha = opacityOf(mark.bar);
  pen.fillStyle = colourOf(mark.bar);
  if (box.width < 8) return pen.fillRect(box.left, box.top, box.width, box.height);
  pen.beginPath();
  pen.roundRect(box.left, box.top, box.width, box.height, 3);
  pen.fill();
  if (box.height >= 13) drawLabel(p, mark.bar, box);
}

function workedBefore(lane, time) {
  const mark = lane.marks[Math.min(firstAfter(lane.marks, time), lane.marks.length - 1)];
  return mark.worked + Math.max(0, Math.min(time, mark.end) - mark.begin);
}

// Too many ops to tell apart become columns, as tall as the lane is busy.
function drawDensity(p, lane) {
  const room = lane.height - (lane.height > 12 ? 4 : 1);
  p.pen.beginPath();
  for (let x = 0; x < p.width; x += COLUMN) {
    const [from, to] = [p.from + x * p.pixel, p.from + (x + COLUMN) * p.pixel];
    if (!(lane.marks[firstAfter(lane.marks, from)]?.begin < to)) continue;
    const busy = lane.uses === "issuing" ?
      1 :
      (workedBefore(lane, to) - workedBefore(lane, from)) / (to - from);
    const height = Math.max(1, Math.round(room * Math.min(busy, 1)));
    p.pen.rect(x, lane.top + Math.floor((lane.height + room) / 2), COLUMN, -height);
  }
  p.pen.globalAlpha = 0.55;
  p.pen.fillStyle = themeColour("accent");
  p.pen.fill();
}

function drawLane(p, lane) {
  const { marks } = lane;
  const [first, last] = [firstAfter(marks, p.from - 1e-9), firstAfter(marks, p.to)];
  if (last - first > p.width / COLUMN) drawDensity(p, lane);
  else for (let at = first; marks[at]?.begin <= p.to; at++) drawMark(p, marks[at]);
  p.pen.globalAlpha = 1;
}

function outline(p, mark, width, dashes) {
  const box = boxOf(p, mark);
  p.pen.lineWidth = width;
  p.pen.setLineDash(dashes);
  p.pen.beginPath();
  p.pen.roundRect(box.left - 1, box.top - 1, box.width + 2, box.height + 2, 4);
  p.pen.stroke();
  p.pen.setLineDash([]);
}

// From the end of the cause to the start of the selected op.
function drawArrow(p, from, to) {
  const { pen } = p;
  const near = (time) => Math.min(Math.max(p.x(time), -50), p.width + 50);
  const [x0, x1] = [near(from.end), near(to.begin)];
  const [y0, y1] = [from, to].map(({ lane }) => lane.top + lane.height / 2);
  const down = Math.sign(y1 - y0);
  const tip = y1 - down * (to.lane.height / 2 - 3);
  pen.lineWidth = 1.6;
  pen.stroke(new Path2D(`M${x0} ${y0}H${down ? x1 : Math.max(x0, x1 - 5)}V${tip - 5 * down}`));
  pen.fill(new Path2D(down ? `M${x1} ${tip}l-4.5 ${-8 * down}h9z` : `M${x1} ${y1}l-8 -4.5v9z`));
  pen.fill(new Path2D(`M${x0 - 3} ${y0}a3 3 0 1 0 6 0a3 3 0 1 0 -6 0`));
}

function drawSelection(p, mark) {
  const { bar } = mark;
  p.pen.strokeStyle = p.pen.fillStyle = themeColour("ink");
  for (const shown of new Set([mark, bar.mark, bar.copyMark ?? mark]))
    outline(p, shown, shown === mark ? 2.5 : 1.2, []);
  if (!bar.cause) return;
  outline(p, bar.cause.mark, 1.5, [4, 3]);
  drawArrow(p, bar.cause.mark, bar.mark);
}

// A flag at the moment that each late batch was due, as long as it was late. Where they crowd,
// only their tops are drawn.
function drawMisses(p, { misses }) {
  p.pen.fillStyle = themeColour("late");
  const first = firstAfter(misses, p.from);
  const crowded = firstAfter(misses, p.to) - first > p.width / 8;
  for (let at = first; misses[at]?.due <= p.to; ) {
    const { due, reach } = misses[at];
    const left = Math.max(p.x(due), -9);
    p.pen.fillRect(left, 0, Math.max(Math.min(p.x(reach), p.width) - left, 3), 3);
    if (!crowded) p.pen.fillRect(left, 0, 1.5, p.height);
    at = crowded ? Math.max(at + 1, firstAfter(misses, reach + p.pixel) - 1) : at + 1;
  }
}

function drawRun(run) {
  const p = painterOf(run.canvas);
  const shades =
    Object.fromEntries(["thread", "bus", "stream"].map((kind) => [kind, themeColour(kind)]));
  for (const lane of run.lanes) {
    p.pen.fillStyle = shades[lane.kind];
    p.pen.fillRect(0, lane.top, p.width, lane.height);
  }
  p.pen.fillStyle = themeColour("line");
  for (const time of ticksOf(p).times) p.pen.fillRect(Math.round(p.x(time)), 0, 1, p.height);
  for (const lane of run.lanes) drawLane(p, lane);
  drawMisses(p, run);
  if (state.selected?.bar.run === run) drawSelection(p, state.selected);
}

function drawAxis() {
  const p = painterOf(byId("axis"));
  const { step, times } = ticksOf(p);
  p.pen.fillStyle = themeColour("soft");
  for (const time of times) {
    const text = momentText(time, step);
    const half = p.pen.measureText(text).width / 2;
    p.pen.fillText(text, Math.min(Math.max(p.x(time), half), p.width - half), 14);
    p.pen.fillRect(Math.round(p.x(time)), 22, 1, 4);
  }
}

// How many ops are under way, across the whole run.
let profile = [];
function drawOverview() {
  const p = painterOf(byId("overview"), 0, traceEnd);
  if (profile.length !== p.width) {
    const worked = Array.from({ length: p.width + 1 }, (_, x) =>
      allLanes.reduce((sum, lane) => sum + workedBefore(lane, x * p.pixel), 0));
    profile = worked.slice(1).map((sum, x) => sum - worked[x]);
  }
  const peak = Math.max(...profile, 1e-9);
  p.pen.fillStyle = themeColour("thread");
  p.pen.fillRect(0, 0, p.width, p.height);
  p.pen.fillStyle = themeColour("line");
  profile.forEach((level, x) => p.pen.fillRect(x, p.height, 1, (-level / peak) * (p.height - 4)));
  for (const run of trace.runs) drawMisses(p, run);
  const [left, width] = [p.x(state.from), Math.max(p.x(state.to) - p.x(state.from), 3)];
  p.pen.strokeStyle = p.pen.fillStyle = themeColour("accent");
  p.pen.strokeRect(left + 0.5, 0.5, width - 1, p.height - 1);
  p.pen.globalAlpha = 0.16;
  p.pen.fillRect(left, 0, width, p.height);
}

function drawPlot() {
  drawOverview();
  drawAxis();
  trace.runs.forEach(drawRun);
  byId("range").value = `${timeText(state.to - state.from)} of ${timeText(traceEnd)}`;
  Object.assign(byId("range").dataset, { from: state.from, to: state.to });
}

function laneLabel(lane) {
  const label = element(
    "div", { className: lane.kind, title: lane.crowd ? lane.label : lane.name },
    withClass("span", "kind", lane.crowd ? "threads" : lane.kind),
    withClass("span", "name", lane.label));
  label.style.top = `${lane.top}px`;
  label.style.height = `${lane.height * Math.max(lane.crowd, 1)}px`;
  return label;
}

function buildRun(run) {
  run.canvas = element("canvas");
  run.canvas.style.height = `${run.height}px`;
  const labels =
    withClass("div", "labels", ...run.lanes.filter((lane) => lane.label).map(laneLabel));
  const heading =
    stacked ? [element("h2", {}, run.name), withClass("p", "soft", ...notesOf(run))] : [];
  byId("runs").append(withClass("div", "run", ...heading, labels, run.canvas));
}
