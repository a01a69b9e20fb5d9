// The mouse, touch and the keyboard; and the start of the page.

const CLICK_PIXELS = 5; // a press that moves less is a click, and may miss its op by as much
const SHORTEST_VIEW = 0.5;

let frameAsked = false;
function redraw() {
  if (frameAsked) return;
  frameAsked = true;
  requestAnimationFrame(() => {
    frameAsked = false;
    drawPlot();
  });
}

function update(changes) {
  Object.assign(state, changes);
  if ("selected" in changes) showDetails();
  showGraph();
  redraw();
}

const viewLength = () => state.to - state.from;
const allowedLength = (length) => Math.min(Math.max(length, SHORTEST_VIEW), traceEnd);

function setView(start, wanted = viewLength()) {
  const length = allowedLength(wanted);
  const from = Math.min(Math.max(start, 0), traceEnd - length);
  update({ from, to: from + length });
}

function isInView(mark) {
  return mark && mark.end >= state.from && mark.begin <= state.to;
}

// `about` stays where it is: by default the selected op, or else the middle.
function zoom(factor, about) {
  about ??= isInView(state.selected) ? Math.max(state.selected.begin, state.from) :
                                       state.from + viewLength() / 2;
  const length = allowedLength(viewLength() / factor);
  setView(about - ((about - state.from) * length) / viewLength(), length);
}

// Scrolls the page so that neither the ruler nor the details hide the lane.
function revealLane(lane) {
  const top = lane.run.canvas.getBoundingClientRect().top + lane.top;
  const above = top - byId("ruler").offsetHeight - 8;
  const below = top + lane.height + byId("details").offsetHeight + 8 - innerHeight;
  scrollBy(0, above < 0 ? above : Math.max(below, 0));
}

function select(mark) {
  if (!mark) return;
  update({ selected: mark });
  if (!isInView(mark)) setView(mark.begin - viewLength() / 2);
  revealLane(mark.lane);
}

function firstChoice() {
  const lane = allLanes.find((l) => l.kind === "stream") ?? allLanes[0];
  return lane && nearestMark(lane, state.from + viewLength() / 2);
}

function step(along, across) {
  const mark = state.selected;
  if (!mark) return select(firstChoice());
  if (along) return select(mark.lane.marks[mark.index + along]);
  const lane = allLanes[allLanes.indexOf(mark.lane) + across];
  select(lane && nearestMark(lane, (mark.begin + mark.end) / 2));
}

function timeAt(canvas, event, from = state.from, to = state.to) {
  const box = canvas.getBoundingClientRect();
  return from + ((event.clientX - box.left) / box.width) * (to - from);
}

function markAt(run, event) {
  const y = event.clientY - run.canvas.getBoundingClientRect().top;
  const lane = run.lanes.find((l) => y >= l.top && y < l.top + l.height);
  const time = timeAt(run.canvas, event);
  const mark = lane && nearestMark(lane, time);
  const slack = (CLICK_PIXELS * viewLength()) / run.canvas.clientWidth;
  return mark && time > mark.begin - slack && time < mark.end + slack ? mark : null;
}

function listenToWheel(canvas) {
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways)
      setView(
        state.from + ((event.deltaX || event.deltaY) * unit * viewLength()) / canvas.clientWidth);
    else
      zoom(Math.exp(-event.deltaY * unit * (event.ctrlKey ? 0.01 : 0.003)), timeAt(canvas, event));
  }, { passive: false });
}

function listenToPointer(run) {
  const { canvas } = run;
  let press = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    press = { x: event.clientX, from: state.from, dragged: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (press) {
      press.dragged ||= Math.abs(event.clientX - press.x) > CLICK_PIXELS;
      if (press.dragged)
        setView(press.from - ((event.clientX - press.x) / canvas.clientWidth) * viewLength());
      return;
    }
    const bar = markAt(run, event)?.bar;
    canvas.style.cursor = bar ? "pointer" : "";
    canvas.title =
      bar ? `${bar.op.name}, batch ${bar.batch}: ${timeText(bar.end - bar.begin)}` : "";
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press && !press.dragged) update({ selected: markAt(run, event) });
    press = null;
  });
  canvas.addEventListener("pointercancel", () => (press = null));
}

function listenToOverview(canvas) {
  const centre = (event) => setView(timeAt(canvas, event, 0, traceEnd) - viewLength() / 2);
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    centre(event);
  });
  canvas.addEventListener(
    "pointermove", (event) => canvas.hasPointerCapture(event.pointerId) && centre(event));
}

const KEYS = new Map(Object.entries({
  "+": () => zoom(1.5),
  "=": () => zoom(1.5),
  w: () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  s: () => zoom(1 / 1.5),
  a: () => setView(state.from - viewLength() / 5),
  d: () => setView(state.from + viewLength() / 5),
  0: () => setView(0, traceEnd),
  c: () => select(state.selected?.bar.cause?.mark),
  arrowleft: () => step(-1, 0),
  arrowright: () => step(1, 0),
  arrowup: () => step(0, -1),
  arrowdown: () => step(0, 1),
  escape: () => update({ selected: null, node: null }),
}));

function listenToKeys() {
  addEventListener("keydown", (event) => {
    const action = KEYS.get(event.key.toLowerCase());
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

function listenToTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (dark) => {
    document.documentElement.classList.toggle("dark", dark);
    redraw();
  };
  prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
  byId("theme").addEventListener(
    "click", () => setDark(!document.documentElement.classList.contains("dark")));
  setDark(prefersDark.matches);
}

showFigures();
for (const run of trace.runs) {
  buildRun(run);
  listenToWheel(run.canvas);
  listenToPointer(run);
}
listenToOverview(byId("overview"));
listenToKeys();
listenToTheme();
byId("zoom-in").addEventListener("click", () => zoom(2));
byId("zoom-out").addEventListener("click", () => zoom(1 / 2));
byId("whole").addEventListener("click", KEYS.get("0"));
update({ selected: null });
setView(state.from);
new ResizeObserver(() => {
  drawArrows();
  redraw();
}).observe(byId("timeline"));
