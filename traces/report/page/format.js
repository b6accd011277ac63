// Numbers and names as text, and text as elements. Nothing in the report is ever parsed as HTML.

const $ = (id) => document.getElementById(id);

// A child that is a string becomes a text node.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null));
  return node;
}

function swatch(colour, width = "") {
  const node = element("i");
  Object.assign(node.style, { background: `var(--${colour})`, width });
  return node;
}

function withUnit(value, base, units) {
  if (value === null) return "–";
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= 999.5; unit++) value /= base;
  const size = Math.abs(value);
  return `${value.toFixed(unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const duration = (ns) => withUnit(ns, 1000, ["ns", "µs", "ms", "s"]);
const size = (bytes) => withUnit(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const count = (n) => (n === null ? "–" : n.toLocaleString("en-US", { maximumFractionDigits: 2 }));
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
const change = (from, to) => (to < from ? "−" : "+") + share(Math.abs(to - from), from);
const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// An instant, with as many digits as tell it from one `precisionNs` away.
function instant(ns, precisionNs) {
  if (ns === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(ns) || 1) / 3)));
  const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(precisionNs, 1))));
  return `${(ns / 1000 ** power).toFixed(digits)} ${["ns", "µs", "ms", "s"][power]}`;
}

// A C++ kernel's name without its return type and namespaces, so that its start says what it is.
function shortName(name) {
  const text = clip(name ?? "", 400);
  if (!/^void |^[\w:]+[<(].*[>)…]$/.test(text)) return text;
  return text.replace(/^void /, "").replace(/(\w+|\(anonymous namespace\))::/g, "");
}

// What each cause of the critical path is called, and its colour.
const CAUSES = {
  device: ["Device work", "kernel"],
  host: ["Host work", "call"],
  launch: ["Launch latency", "transfer"],
  stream_order: ["Gaps between commands", "fill"],
  stream_wait: ["Waits between streams", "annotation"],
  sync: ["Waking after a sync", "blocked"],
  queue_full: ["Full launch queue", "blocked"],
  device_full: ["Waits for room on the device", "fill"],
  handoff: ["Hand-offs between threads", "annotation"],
  poll: ["Polling", "blocked"],
  collective: ["Collectives", "collective"],
  anchor: ["Before the first event", "step"],
  unexplained: ["Unexplained", "critical"],
};
const causeOf = (cause) => CAUSES[cause] ?? [cause ?? "", "fill"];
