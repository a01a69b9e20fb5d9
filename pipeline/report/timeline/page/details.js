// The selected op in words: what it is, when it ran, and what it last waited for.

const REASON_TITLES = {
  nothing: "nothing",
  data: "data",
  event: "an event",
  stream: "its stream",
  slot: "a free slot",
  engine: "a busy engine",
  host: "the host",
};

function causeLink(bar) {
  const { op, batch, mark } = bar.cause;
  const link =
    element("button", { id: "cause", title: "Go to it (C)" }, `${op.name} of batch ${batch}`);
  link.addEventListener("click", () => {
    select(mark);
    byId("runs").focus({ preventScroll: true });
  });
  return link;
}

function engineOf(bar) {
  const { uses } = bar.cause.op;
  if (bar.mark.lane.kind === "thread") return "its thread, and every other was taken too";
  if (uses !== bar.op.uses) return "the device's one queue or copy engine";
  return uses === "compute" ? "the last of the room for computing" : "the copy engine";
}

function hostSentence(bar) {
  const delay = timeText(Math.max(0, bar.begin - (bar.cause?.end ?? 0)));
  if (!bar.cause)
    return [`Nothing held it, but the host was late: it began ${delay} into the run.`];
  if (bar.run.lockstep)
    return [
      "Under this schedule the host waits for ", causeLink(bar),
      ` before it issues more; this began ${delay} later.`
    ];
  return [
    "It could have followed ", causeLink(bar),
    ` at once, but the host was late: it began ${delay} afterwards.`
  ];
}

function reasonSentence(bar) {
  const lane = bar.mark.lane;
  switch (bar.reason) {
    case "data":
      return [
        "It could not start until ", causeLink(bar), " had finished with the data that it needs."
      ];
    case "event":
      return [
        "Its stream stood still until ", causeLink(bar),
        ` had ended in ‘${bar.cause.mark.lane.name}’ and recorded an event.`
      ];
    case "stream":
      return [causeLink(bar), ` was ahead of it in ‘${lane.name}’, which runs one op at a time.`];
    case "slot":
      return [
        `At depth ${bar.run.depth}, its batch had no slot until `, causeLink(bar), " was done."
      ];
    case "engine":
      return ["It was ready, but ", causeLink(bar), ` held ${engineOf(bar)}.`];
    case "host":
      return hostSentence(bar);
    default:
      return ["It started with the run."];
  }
}

function factsOf(bar) {
  const length = bar.end - bar.begin;
  const lane = bar.mark.lane;
  const moved = bar.bytes > 0 && length > 0;
  const miss = bar.run.misses.find(({ batch }) => batch === bar.batch);
  return [
    [
      `node ${bar.run.nodes[bar.op.node].name}`, `${lane.kind} ${lane.name}`,
      bar.replayed && "in a CUDA graph",
      miss && `its batch missed the deadline by ${timeText(miss.late)}`
    ],
    [
      `${timeText(length)} from ${momentText(bar.begin, Math.max(length, 0.1) / 10)}`,
      moved && `${bytesText(bar.bytes)} at ${bytesText((1e6 * bar.bytes) / length)}/s`,
      trace.modelled && "modelled"
    ],
  ].map((facts) => withClass("p", "soft", facts.filter(Boolean).join(" · ")));
}

function showDetails() {
  const bar = state.selected?.bar;
  if (!bar) {
    byId("details").replaceChildren(withClass("p", "soft",
      "Each colour and number is one batch. Select an op to see what it last waited for."));
    return;
  }
  const chip = withClass("span", "chip", `batch ${bar.batch}`);
  chip.style.background = colourOf(bar);
  const onThread = bar.reason === "stream" && bar.mark.lane.kind === "thread";
  const reason =
    element("span", { id: "reason" }, onThread ? "its thread" : REASON_TITLES[bar.reason]);
  byId("details").replaceChildren(
    element("div", {}, element("h2", { id: "op" }, chip, " ", bar.op.name), ...factsOf(bar)),
    element(
      "div", {}, element("h2", {}, "Last waited for ", reason),
      element("p", {}, ...reasonSentence(bar))),
  );
}
