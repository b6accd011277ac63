// The sortable tables: a tab for each embedded query that report.html gives a `data-tab`.

const FIRST_ROWS = 15;

// As in `orrery query`, the end of a column's name gives its unit.
const UNITS = [
  [/_ns$/, duration],
  [/bytes_per_s$/, (rate) => `${size(rate)}/s`],
  [/bytes$/, size],
  [/percent$/, (percent) => `${percent.toFixed(1)}%`],
  [/^(rank|device|stream|thread|step|id)$|_id$/, String],
  [/$/, count],
];

// Nulls come last either way.
function byValue(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * ((a > b) - (a < b));
}

function makeCell(column, value, numeric, onName) {
  if (value === null) return element("td", { className: numeric ? "number" : "" }, "–");
  if (typeof value !== "string") {
    const format = UNITS.find(([pattern]) => pattern.test(column))[1];
    return element("td", { className: "number" }, format(value));
  }
  if (!/^(name|operator|call|caller)$/.test(column))
    return element("td", { className: value.length > 40 ? "message" : "" }, value);
  const properties = { className: "name", title: clip(value, 2000), onclick: () => onName(value) };
  return element("td", properties, shortName(value));
}

// `view` is { sortedBy, direction, shown }.
function showTable(table, view, onName) {
  const { values } = table;
  const again = (changes) => showTable(table, { ...view, ...changes }, onName);
  const columns = table.columns.filter((column) => values[column].some((value) => value !== null));
  const numbers = new Set(
    columns.filter((column) => values[column].every((value) => typeof value !== "string")),
  );
  const rows = [...Array(table.length).keys()];
  const keys = values[view.sortedBy];
  if (keys) rows.sort((a, b) => byValue(keys[a], keys[b], view.direction));

  const heads = columns.map((column) => {
    const numeric = numbers.has(column);
    const sorted = column === view.sortedBy;
    const direction = sorted ? -view.direction : numeric ? -1 : 1;
    const label = column
      .replace(/_(ns|bytes)$/, "")
      .replace(/percent$/, "share")
      .replaceAll("_", " ");
    const button = element(
      "button",
      { onclick: () => again({ sortedBy: column, direction }) },
      label,
    );
    const head = element("th", { className: numeric ? "number" : "" }, button);
    if (sorted) head.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
    return head;
  });
  const lines = rows
    .slice(0, view.shown)
    .map((row) =>
      element(
        "tr",
        {},
        ...columns.map((column) =>
          makeCell(column, values[column][row], numbers.has(column), onName),
        ),
      ),
    );
  $("table").replaceChildren(
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, ...heads)),
      element("tbody", {}, ...lines),
    ),
  );
  if (table.cut)
    $("table").append(element("p", {}, "`orrery query` has the rows that do not fit here."));
  if (rows.length > view.shown) {
    const label = `Show more of ${plural(rows.length, "row")}`;
    $("table").append(
      element("button", { onclick: () => again({ shown: view.shown * 10 }) }, label),
    );
  }
}

// A click on a name in a table calls `onName`.
function showTables(onName) {
  for (const script of document.querySelectorAll("script[data-tab]")) {
    const table = parseTable(script);
    if (!table.length) continue;
    const tab = element("button", {}, script.dataset.tab);
    tab.setAttribute("role", "tab");
    tab.onclick = () => {
      for (const other of $("tabs").children) other.setAttribute("aria-selected", other === tab);
      showTable(table, { shown: FIRST_ROWS }, onName);
    };
    $("tabs").append(tab);
  }
  $("tables-section").hidden = !$("tabs").firstChild;
  $("tabs").firstChild?.click();
}
