// The top of the page: the headline, the figures, the advice and the critical path's make-up.

const ALARMS = ["race", "deadlock", "out_of_memory"]; // diagnostics that belong at the top
const FIRST_ADVICE = 3; // the rest is folded away

function headline(run) {
  if (!run.commands)
    return run.peak_bytes ? `Memory peaks at ${size(run.peak_bytes)}.` : "The device did no work.";
  const [subject, now, before] =
    run.steps > 1 || (run.steps && run.recorded_device_span_ns === null)
      ? ["A step", run.period_ns, run.recorded_period_ns]
      : ["The device's work", run.device_span_ns, run.recorded_device_span_ns];
  if (run.scenario && before) {
    const outcome =
      Math.abs(now - before) < before / 100
        ? `about as long as before (${change(before, now)})`
        : `${now < before ? "down" : "up"} from ${duration(before)} (${change(before, now)})`;
    return `${subject} would take ${duration(now)}, ${outcome}.`;
  }
  return `${subject} takes ${duration(now)}${run.bound ? `, ${run.bound}` : ""}.`;
}

function reason(run) {
  const idle = share(run.available_ns - run.busy_ns, run.available_ns);
  return [
    ...(run.scenario ? ["Simulated with ", element("code", {}, run.scenario), ". "] : []),
    run.commands
      ? `${run.devices > 1 ? `The ${run.devices} devices are` : "The device is"} idle for ${idle} of the run. `
      : "",
    run.trust === "good" ? `Trust is good: ${run.trust_reason}.` : "",
  ];
}

function warnings(run) {
  return [
    ...loadRows("diagnostics")
      .filter(({ kind }) => ALARMS.includes(kind))
      .map(({ kind, message }) => `${kind.replaceAll("_", " ")}: ${message}`),
    run.partial && "The input was cut short: this is the part that could be read.",
    run.trust && run.trust !== "good" && `Trust is ${run.trust}: ${run.trust_reason}.`,
    run.shown_until_ns !== null &&
      `The run is too large for one page: the timeline ends at ${duration(run.shown_until_ns)}. The figures and tables cover it all.`,
  ].filter(Boolean);
}

// Each is a label, a value and a remark.
function figures(run) {
  const was = (ns) => (run.scenario && ns ? `recorded: ${duration(ns)}` : null);
  return [
    run.steps > 1 && [
      "Median step",
      duration(run.period_ns),
      was(run.recorded_period_ns) ?? `of ${count(run.steps)}`,
    ],
    run.commands && [
      "Device span",
      duration(run.device_span_ns),
      was(run.recorded_device_span_ns) ?? "first start to last end",
    ],
    run.commands && [
      "Device busy",
      share(run.busy_ns, run.available_ns),
      duration(run.busy_ns / run.devices),
    ],
    run.commands && ["Commands", count(run.commands), `on ${plural(run.streams, "stream")}`],
    run.peak_bytes && [
      "Peak memory",
      size(run.peak_bytes),
      run.peak_reserved_bytes ? `${size(run.peak_reserved_bytes)} reserved` : "allocated",
    ],
    run.critical_path_ns && [
      "Unexplained",
      share(run.unexplained_ns, run.critical_path_ns),
      "of the critical path",
    ],
  ].filter(Boolean);
}

function adviceItem({ title, remedy, flags, helps, trust, saved_ns: savedNs }, periodNs) {
  const gain = helps
    ? [
        element("b", {}, change(periodNs, periodNs - savedNs)),
        element("small", {}, `saves ${duration(savedNs)}`),
        element("small", {}, `trust: ${trust}`),
      ]
    : [element("small", {}, "no help")];
  return element(
    "li",
    {},
    element("div", {}, ...gain),
    element(
      "div",
      {},
      element("p", {}, element("strong", {}, clip(title, 160)), " ", element("code", {}, flags)),
      element("small", {}, remedy),
    ),
  );
}

function showAdvice(run) {
  const { advice, recorded_period_ns: periodNs } = run;
  const items = advice.map((line) => adviceItem(line, periodNs));
  const helpful = advice.filter((line) => line.helps).length;
  const futile = advice.length - helpful;
  const first = items.splice(0, Math.min(helpful, FIRST_ADVICE));
  $("advice-section").hidden = !advice.length;
  $("advice-note").append(
    `each simulated by itself, from ${duration(periodNs)}${run.scenario ? " as recorded" : ""}`,
  );
  $("advice").append(...(helpful ? first : ["None of the changes tried saves much."]));
  $("more").hidden = !items.length;
  $("more").append(
    element(
      "summary",
      {},
      `${count(items.length)} more tried${futile ? `; ${count(futile)} would not help` : ""}`,
    ),
    element("ol", {}, ...items),
  );
}

function showPath() {
  const causes = loadRows("causes");
  const total = causes.reduce((sum, row) => sum + row.total_ns, 0);
  $("path-section").hidden = !total;
  $("path").append(
    ...causes
      .filter((row) => row.total_ns >= total / 1000)
      .slice(0, 5)
      .map(({ cause, total_ns: ns }) =>
        element(
          "div",
          { className: "share" },
          element("span", {}, causeOf(cause)[0]),
          element("span", {}, duration(ns)),
          element("span", {}, share(ns, total)),
          element("div", { className: "meter" }, swatch(causeOf(cause)[1], share(ns, total))),
        ),
      ),
  );
}

function showSummary(run) {
  document.title = `${run.title} · orrery`;
  $("title").append(run.title);
  $("source").append([run.format, run.device_name, run.digest].filter(Boolean).join(" · "));
  $("headline").append(headline(run));
  $("reason").append(...reason(run));
  $("warnings").append(
    ...warnings(run).map((text) => element("p", { className: "warning" }, text)),
  );
  $("figures").append(
    ...figures(run).map(([label, value, remark]) =>
      element(
        "div",
        {},
        element("dt", {}, label),
        element("dd", {}, value, element("small", {}, remark)),
      ),
    ),
  );
  showAdvice(run);
  showPath();
}
