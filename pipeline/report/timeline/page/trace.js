// The trace as objects, with times in microseconds, and what all the other parts share.

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("trace").textContent);
const stacked = trace.runs.length > 1;
const ofSchedules = trace.runs.every((run) => run.name === run.schedule);
const GROUP_GAP = 5;

const state = {
  from: trace.view[0] * 1e6,
  to: trace.view[1] * 1e6,
  selected: null, // a mark
  node: null, // the number of the node that is picked out
};
const traceEnd = Math.max(1, ...trace.runs.map((run) => run.seconds * 1e6));

// Children that are strings become text, so a name can never be markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}
const withClass = (tag, className, ...children) => element(tag, { className }, ...children);

function scaled(value, step, units, digits = 3) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(digits))} ${units[unit]}`;
}
const timeText = (us, digits) => scaled(us * 1e3, 1000, ["ns", "µs", "ms", "s"], digits);
const bytesText = (bytes) => scaled(bytes, 1000, ["B", "kB", "MB", "GB", "TB"]);
const countOf = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const colourOf = (bar) => trace.colours[bar.batch % trace.colours.length];

// A time with enough digits to tell it from one that is `step` away.
function momentText(us, step) {
  if (us < 0.001) return "0";
  return timeText(us, Math.min(15, Math.max(3, Math.ceil(Math.log10(us / step)) + 1)));
}

// The first of a lane's marks that ends after `time`.
function firstAfter(marks, time) {
  let low = 0;
  for (let high = marks.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (marks[middle].reach > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function nearestMark(lane, time) {
  const at = firstAfter(lane.marks, time);
  const [before, after] = [lane.marks[at - 1], lane.marks[at]];
  return !after || (before && time - before.end < after.begin - time) ? before : after;
}

// `reach` is the latest end so far in the lane, and `worked` the time taken by the marks before.
function addMark(lane, bar, begin, end) {
  const mark = { bar, lane, begin, end, index: 0, reach: end, worked: 0 };
  lane.marks.push(mark);
  return mark;
}

// A bar is one op of one batch. It has a mark in each lane that shows it.
function readBar(run, columns) {
  const [op, batch, start, length, lead, bytes, replayed, waited, cause, own, copy, issuer] =
    columns;
  const [begin, end, issued] = [start / 1e3, (start + length) / 1e3, (start - lead) / 1e3];
  const reason = trace.reasons[waited];
  const bar = { run, op: run.ops[op], batch, begin, end, bytes, replayed, reason, cause };
  bar.mark = addMark(run.lanes[own], bar, begin, end);
  bar.copyMark = copy >= 0 ? addMark(run.lanes[copy], bar, begin, end) : null;
  if (issuer >= 0) addMark(run.lanes[issuer], bar, issued, issued);
  return bar;
}

function indexLane(lane) {
  lane.marks.sort((a, b) => a.begin - b.begin);
  let [reach, worked] = [0, 0];
  lane.marks.forEach((mark, index) => {
    mark.index = index;
    mark.reach = reach = Math.max(reach, mark.end);
    mark.worked = worked;
    worked += mark.end - mark.begin;
  });
}

function readRun(run, source) {
  run.height = 0;
  run.lanes.forEach((lane, index) => {
    if (index > 0 && lane.uses !== run.lanes[index - 1].uses) run.height += GROUP_GAP;
    Object.assign(lane, { run, top: run.height, marks: [] });
    run.height += lane.height;
  });
  const bars = JSON.parse(source.textContent).map((columns) => columns && readBar(run, columns));
  for (const bar of bars) if (bar) bar.cause = bars[bar.cause];
  run.lanes.forEach(indexLane);
  run.misses = run.misses.map(([batch, due, late]) => ({ batch, due, late, reach: due + late }));
}

document.querySelectorAll("script.bars").forEach((source, n) => readRun(trace.runs[n], source));
const allLanes = trace.runs.flatMap((run) => run.lanes);
