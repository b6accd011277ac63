// Appended to a report by ./browser. Runs the checks that the address's fragment names.

function expect(truth, what) {
  if (!truth) throw new Error(`expected that ${what}`);
}

const streams = () => timeline.lanes.filter((lane) => lane.label.startsWith("Stream"));
const shownNs = () => timeline.to - timeline.from;
const cellsOf = (column) => [...$("table").querySelectorAll(`td:nth-child(${column + 1})`)];

// Zooms to a lane's first event, and gives the point at its middle.
function reach(lane) {
  const [track] = lane.tracks;
  timeline.fit(track.starts[0], track.ends[0]);
  timeline.paint();
  return [timeline.painter.x((track.starts[0] + track.ends[0]) / 2), lane.top + LANE_PADDING + 2];
}

function send(Kind, type, [x, y], options = {}) {
  const { left, top } = $("canvas").getBoundingClientRect();
  $("canvas").dispatchEvent(new Kind(type, { clientX: left + x, clientY: top + y, ...options }));
}

function colourAt([x, y]) {
  timeline.paint();
  return $("canvas").getContext("2d").getImageData(x, y, 1, 1).data.join();
}

const CHECKS = {
  demo() {
    expect(
      /^A step takes [\d.]+ .?s/.test($("headline").textContent),
      "the headline gives a step's time",
    );
    expect($("advice").querySelector("code").textContent.startsWith("--"), "advice has flags");
    expect(
      streams().some((lane) => lane.critical),
      "the critical path is marked on a stream",
    );
    expect(
      timeline.lanes.some((lane) => lane.memory),
      "memory has a lane",
    );
    expect(!timeline.lanes.some((lane) => lane.recorded), "only a what-if shows recorded times");

    const point = reach(streams()[0]);
    send(PointerEvent, "pointermove", point);
    expect(
      !$("tooltip").hidden && $("tooltip").textContent.includes("Duration"),
      "hovering gives details",
    );
    const light = colourAt(point);
    expect(light !== colourAt([2, point[1]]), "a command is drawn");
    $("theme").click();
    const dark = colourAt(point);
    expect(dark !== light, "the theme reaches the canvas");
    $("search").value = "no such name";
    $("search").dispatchEvent(new Event("input"));
    expect(colourAt(point) !== dark && $("matches").value === "0 found", "a search dims the rest");

    const before = shownNs();
    send(WheelEvent, "wheel", point, { deltaY: -100, ctrlKey: true });
    expect(shownNs() < before, "the wheel zooms in");
    $("zoom-all").click();
    expect(shownNs() >= run.device_span_ns, "All shows the whole run");

    const column = [...$("table").querySelectorAll("th")].findIndex((head) => !head.className);
    for (const direction of [1, -1]) {
      $("table").querySelectorAll("th button")[column].click();
      const names = cellsOf(column).map((cell) => cell.title || cell.textContent);
      expect(
        names.length > 1 &&
          names.every((name, i) => !i || byValue(names[i - 1], name, direction) <= 0),
        "a heading sorts its column",
      );
    }
  },

  whatif() {
    expect($("headline").textContent.includes("down from"), "the headline compares");
    const busy = (lanes) => lanes.reduce((sum, lane) => sum + lane.tracks[0].busyBefore.at(-1), 0);
    expect(
      busy(timeline.lanes.filter((lane) => lane.recorded)) > busy(streams()),
      "the recorded work, which is longer, is beside the simulated",
    );
  },

  names() {
    // eslint-disable-next-line no-useless-escape -- unescaped, the tag would end this script
    const name = `<\/script><img src=x onerror="document.title='markup'">`;
    send(PointerEvent, "pointermove", reach(streams()[0]));
    expect($("tooltip").textContent.includes(name), "the tooltip shows the name as it is");
    expect($("table").textContent.includes(name), "so does the table");
    expect(!document.querySelector("img"), "no name became an element");
  },

  // Counts what is drawn, which unlike time is the same on every machine.
  large() {
    expect(
      streams().reduce((sum, lane) => sum + lane.tracks[0].rows.length, 0) === 200000,
      "all commands are there",
    );
    const context = $("canvas").getContext("2d");
    const fillRect = context.fillRect.bind(context);
    let boxes = 0;
    context.fillRect = (...box) => fillRect(...box, boxes++);
    const start = performance.now();
    const frames = 16;
    for (let frame = 0; frame < frames; frame++, timeline.zoom(0.5)) {
      boxes = 0;
      colourAt([0, 0]);
      expect(
        boxes > 0 && boxes < 4 * timeline.width * timeline.tracks.length,
        "a frame's work is bounded by its pixels",
      );
    }
    return `, ${((performance.now() - start) / frames).toFixed(1)} ms a frame`;
  },
};

let verdict;
try {
  verdict = `passed${CHECKS[location.hash.slice(1)]() ?? ""}`;
  for (const tab of $("tabs").children) {
    tab.click();
    expect(
      !/NaN|undefined|\bnull\b|Infinity/.test(document.querySelector("main").innerText),
      "every figure is one",
    );
  }
} catch (error) {
  verdict = `FAILED: ${error.message}`;
}
document.body.append(
  Object.assign(document.createElement("p"), { id: "verdict", textContent: verdict }),
);
