// Reads the tables that report.c embeds. A cell that is a string is an index into `texts`.

// Gives { length, columns, values, cut }: values.COLUMN is an array; `cut`, that rows were left out.
function parseTable(script) {
  const { columns, cells, texts, cut } = JSON.parse(script.textContent);
  const length = cells.length / columns.length;
  const values = {};
  columns.forEach((column, offset) => {
    values[column] = Array.from({ length }, (_, row) => {
      const cell = cells[row * columns.length + offset];
      return typeof cell === "string" ? texts[+cell] : cell;
    });
  });
  return { length, columns, values, cut };
}

const loadTable = (name) => parseTable($(`data-${name}`));

const rowOf = (table, row) =>
  Object.fromEntries(table.columns.map((column) => [column, table.values[column][row]]));

function loadRows(name) {
  const table = loadTable(name);
  return Array.from({ length: table.length }, (_, row) => rowOf(table, row));
}

// The first index in [from, sorted.length) whose value is greater than `value`.
function firstAbove(sorted, value, from = 0) {
  let to = sorted.length;
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (sorted[middle] > value) to = middle;
    else from = middle + 1;
  }
  return from;
}
