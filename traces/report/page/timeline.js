// The timeline's view, and how the pointer, the keys and the search box change it.

const LEGEND = {
  kernel: "Kernel",
  collective: "Collective",
  transfer: "Copy",
  fill: "Fill",
  scope: "Operator",
  annotation: "Annotation",
  call: "API call",
  blocked: "Blocked call",
  critical: "Critical path",
};
const LEAST_SHOWN_NS = 20;

class Timeline {
  constructor(run) {
    this.lanes = makeLanes(run);
    this.tracks = this.lanes.flatMap((lane) => [...lane.nested, ...lane.tracks]);
    const extents = [
      ...this.tracks.map((track) => [track.starts[0], track.ends.at(-1)]),
      ...this.lanes.flatMap(({ memory }) =>
        memory ? [[memory.times[0], memory.times.at(-1)]] : [],
      ),
    ];
    this.first = extents.reduce((first, [start]) => Math.min(first, start), Infinity);
    this.last = extents.reduce((last, [, end]) => Math.max(last, end), -Infinity);
    $("timeline-section").hidden = !this.lanes.length;
    if (!this.lanes.length) return;

    this.showLegend();
    this.listenToPointer();
    this.listenToControls(run);
    this.fit(this.first, this.last);
    this.paint();
    new ResizeObserver(() => this.repaint()).observe($("timeline"));
  }

  showLegend() {
    const used = new Set(this.lanes.some((lane) => lane.critical) ? ["critical"] : []);
    for (const { events, rows } of this.tracks.filter((track) => !track.events.ownColours))
      for (const row of rows) used.add(events.colour(events.values, row));
    for (const [colour, label] of Object.entries(LEGEND))
      if (used.has(colour)) $("legend").append(element("span", {}, swatch(colour), label));
  }

  paint() {
    const canvas = $("canvas");
    const total = layOut(this.lanes);
    this.height = Math.min(total, Math.floor(innerHeight * 0.78) - 2);
    canvas.style.height = `${this.height}px`;
    $("extent").style.height = `${total - this.height}px`;
    this.width = Math.max(canvas.clientWidth, GUTTER + 50);
    this.scroll = $("timeline").scrollTop;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    this.painter = new Painter(context, this);
    this.painter.frame();
  }

  repaint() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      if (this.lanes.length) this.paint();
    });
  }

  // Shows `length` ns from `from`, as nearly as the run's ends allow.
  show(from, length) {
    const whole = Math.max(this.last - this.first, LEAST_SHOWN_NS);
    length = Math.min(length, whole * 1.02);
    this.from = Math.max(
      this.first - whole * 0.01,
      Math.min(from, this.first + whole * 1.01 - length),
    );
    this.to = this.from + length;
    this.leave();
  }

  fit(start, end) {
    const length = Math.max((end - start) * 1.06, LEAST_SHOWN_NS);
    this.show((start + end - length) / 2, length);
  }

  // The instant at the fraction `anchor` of the width stays where it is.
  zoom(factor, anchor = 0.5) {
    const before = this.to - this.from;
    const after = Math.max(before * factor, LEAST_SHOWN_NS);
    this.show(this.from + anchor * (before - after), after);
  }

  pan(pixels) {
    const length = this.to - this.from;
    this.show(this.from + (pixels * length) / (this.width - GUTTER), length);
  }

  // Dims the events whose names do not hold `text`. In a track, found[i] counts those before i.
  highlight(text) {
    const wanted = text.toLowerCase();
    const known = new Map();
    const holds = (name) =>
      known.get(name) ?? known.set(name, name.toLowerCase().includes(wanted)).get(name);
    const recorded = new Set(this.lanes.flatMap((lane) => (lane.recorded ? lane.tracks : [])));
    let total = 0;
    for (const track of this.tracks) {
      const { events, rows } = track;
      const found = (track.found = wanted ? new Uint32Array(rows.length + 1) : null);
      if (!found) continue;
      rows.forEach((row, i) => (found[i + 1] = found[i] + holds(events.name(events.values, row))));
      total += recorded.has(track) ? 0 : found.at(-1);
    }
    $("search").value = text;
    $("matches").value = wanted ? `${count(total)} found` : "";
    this.repaint();
  }

  // What is at a point of the canvas: a lane, and perhaps the nearest event within three pixels.
  find(x, y) {
    const at = y + this.scroll;
    const lane = this.lanes.find(({ top, height }) => at >= top && at < top + height);
    if (!lane || y < AXIS_HEIGHT) return null;
    if (x < GUTTER) return { lane, foldable: lane.nested.length > FOLDED_TRACKS };
    const ns = this.painter.ns(x);
    const depth = Math.floor((at - lane.top - LANE_PADDING) / TRACK_HEIGHT);
    const track = shownTracks(lane)[depth];
    if (!track) return { lane, ns };
    const away = (i) => Math.max(track.starts[i] - ns, ns - track.ends[i], 0);
    const after = Math.min(firstAbove(track.ends, ns), track.rows.length - 1);
    const index = after > 0 && away(after - 1) < away(after) ? after - 1 : after;
    if (away(index) > 3 * this.painter.nsPerPixel) return { lane, ns };
    return { lane, ns, track, index, top: lane.top + LANE_PADDING + depth * TRACK_HEIGHT };
  }

  // A title and [label, value] pairs; null if there is nothing to tell.
  describe({ lane, ns, track, index }) {
    if (lane.memory && ns !== undefined) {
      const i = firstAbove(lane.memory.times, ns) - 1;
      const bytes = (series) => (series[i] >= 0 ? size(series[i]) : null);
      const details = [
        ["Allocated", bytes(lane.memory.allocated)],
        ["Reserved", bytes(lane.memory.reserved)],
      ];
      return [`Memory at ${instant(ns, this.painter.nsPerPixel)}`, details];
    }
    if (!track) return null;
    const { events, rows, starts, ends } = track;
    const details = events.details(rowOf(events, rows[index]));
    const middle = (starts[index] + ends[index]) / 2;
    if (lane.critical?.starts[firstAbove(lane.critical.ends, middle)] <= middle)
      details.push(["Critical path", "yes"]);
    return [events.name(events.values, rows[index]), details];
  }

  point(event) {
    this.hover = this.find(event.offsetX, event.offsetY);
    const told = this.hover && this.describe(this.hover);
    const tooltip = $("tooltip");
    $("canvas").style.cursor = this.hover?.foldable ? "pointer" : "";
    tooltip.hidden = !told;
    this.repaint();
    if (!told) return;
    const pairs = told[1]
      .filter(([, value]) => value)
      .flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, clip(value, 240))]);
    tooltip.replaceChildren(element("b", {}, clip(told[0], 480)), element("dl", {}, ...pairs));
    const beside = (at, extent, limit) =>
      `${Math.max(0, at + extent + 30 < limit ? at + 14 : at - 14 - extent)}px`;
    tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
  }

  leave() {
    this.hover = null;
    $("tooltip").hidden = true;
    this.repaint();
  }

  anchorAt(x) {
    return Math.max(0, (x - GUTTER) / (this.width - GUTTER));
  }

  listenToPointer() {
    const canvas = $("canvas");
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointerleave = () => {
      this.anchor = undefined;
      this.leave();
    };
    canvas.onpointermove = (event) => {
      this.anchor = this.anchorAt(event.offsetX);
      if (event.buttons === 1) this.pan(-event.movementX);
      else this.point(event);
    };
    canvas.onclick = (event) => {
      const found = this.find(event.offsetX, event.offsetY);
      if (found?.foldable) found.lane.open = !found.lane.open;
      this.repaint();
    };
    canvas.ondblclick = (event) => {
      const { track, index } = this.find(event.offsetX, event.offsetY) ?? {};
      if (track) this.fit(track.starts[index], track.ends[index]);
    };
    canvas.onwheel = (event) => {
      const turn = Math.max(-50, Math.min(50, event.deltaY * (event.deltaMode ? 20 : 1)));
      if (event.ctrlKey || event.metaKey)
        this.zoom(Math.exp(turn / 120), this.anchorAt(event.offsetX));
      else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
        this.pan(event.deltaX || event.deltaY);
      else return;
      event.preventDefault();
    };
  }

  listenToControls(run) {
    const keys = {
      w: () => this.zoom(0.7, this.anchor),
      s: () => this.zoom(1 / 0.7, this.anchor),
      a: () => this.pan(-120),
      d: () => this.pan(120),
      0: () => this.fit(this.first, this.last),
    };
    document.addEventListener("keydown", (event) => {
      if (event.target !== $("search") && !event.ctrlKey && !event.metaKey && !event.altKey)
        keys[event.key]?.();
    });
    addEventListener("resize", () => this.repaint());
    $("timeline").onscroll = () => this.leave();
    $("search").oninput = () => this.highlight($("search").value);
    $("zoom-in").onclick = () => this.zoom(0.5);
    $("zoom-out").onclick = () => this.zoom(2);
    $("zoom-all").onclick = keys[0];
    $("zoom-step").onclick = () => this.fit(run.typical_start_ns, run.typical_end_ns);
    $("zoom-step").hidden = run.steps < 2 || run.typical_start_ns === null;
  }
}
