// Sorts the run's events into the timeline's lanes, and says what each event looks like.
//
// A lane has `tracks`, drawn one under another. A track's events do not overlap, so a binary
// search finds the one at any instant, and a running sum the busy time of any pixel.

const COMMAND_COLOURS = {
  kernel: "kernel",
  segment: "kernel",
  collective: "collective",
  fill: "fill",
};

const timing = (row) => [
  ["Duration", duration(row.end_ns - row.start_ns)],
  ["Starts at", instant(row.start_ns, (row.end_ns - row.start_ns) / 100)],
];

// For each table: `name` and `colour` of an event, and the `details` of its row.
const KINDS = {
  steps: {
    colour: () => "step",
    details: (row) => [
      ["Period", duration(row.period_ns)],
      ["Bound by", row.bound],
      ...timing(row),
    ],
  },
  links: {
    ownColours: true, // the summary explains them, not the legend
    name: ({ cause, name }, i) =>
      (/^(host|device)$/.test(cause[i]) && name[i]) || causeOf(cause[i])[0],
    colour: (values, i) => causeOf(values.cause[i])[1],
    details: (row) => [["Cause", causeOf(row.cause)[0]], ["In", row.name], ...timing(row)],
  },
  scopes: {
    colour: (values, i) => (values.annotation[i] ? "annotation" : "scope"),
    details: (row) => [...timing(row), ["Input shapes", row.shapes]],
  },
  calls: {
    colour: (values, i) => (values.blocked_ns[i] ? "blocked" : "call"),
    details: (row) => [
      ...timing(row),
      ["Blocked", row.blocked_ns ? duration(row.blocked_ns) : null],
    ],
  },
  commands: {
    colour: (values, i) => COMMAND_COLOURS[values.kind[i]] ?? "transfer",
    details: (row) => [
      ["Kind", row.kind],
      ...timing(row),
      [
        "Recorded",
        row.recorded_end_ns === null ? null : duration(row.recorded_end_ns - row.recorded_start_ns),
      ],
      ["Size", row.bytes === null ? null : size(row.bytes)],
      ["Operator", row.operator],
      ["Started upon", row.cause?.replace("_", " ")],
    ],
  },
};

function loadEvents(name) {
  return { ...loadTable(name), name: (values, i) => values.name[i] ?? "", ...KINDS[name] };
}

function makeTrack(events, rows, starts, ends) {
  const track = {
    events,
    rows,
    starts: new Float64Array(rows.length),
    ends: new Float64Array(rows.length),
    busyBefore: new Float64Array(rows.length + 1),
  };
  let reached = -Infinity;
  rows.forEach((row, i) => {
    track.starts[i] = Math.max(starts[row], reached);
    reached = track.ends[i] = Math.max(ends[row], reached);
    track.busyBefore[i + 1] = track.busyBefore[i] + track.ends[i] - track.starts[i];
  });
  return track;
}

function busyUntil({ starts, ends, busyBefore }, ns) {
  const i = firstAbove(ends, ns);
  return busyBefore[i] + (starts[i] < ns ? ns - starts[i] : 0);
}

// Each event goes on the first track that is free, so nested scopes stack. Past `most` tracks,
// events share the last one and are trimmed.
function makeTracks(events, rows, most, prefix = "") {
  const starts = events.values[`${prefix}start_ns`];
  const ends = events.values[`${prefix}end_ns`];
  const piles = [];
  const timed = rows.filter((row) => starts[row] !== null && ends[row] !== null);
  for (const row of timed.sort((a, b) => starts[a] - starts[b] || ends[b] - ends[a] || a - b)) {
    let depth = 0;
    while (depth < most - 1 && piles[depth] && ends[piles[depth].at(-1)] > starts[row]) depth++;
    (piles[depth] ??= []).push(row);
  }
  return piles.map((pile) => makeTrack(events, pile, starts, ends));
}

// Gives a function from a column's value to the rows that have it.
function groupRows(table, column) {
  const groups = new Map();
  table.values[column].forEach((key, row) => {
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  });
  return (key) => groups.get(key) ?? [];
}

function makeMemory(memory, rows) {
  const pick = (column) => Float64Array.from(rows, (row) => memory.values[column][row] ?? NaN);
  const series = { allocated: pick("allocated_bytes"), reserved: pick("reserved_bytes") };
  const peakOf = (values) => values.reduce((peak, bytes) => (bytes > peak ? bytes : peak), 0);
  const peak = Math.max(peakOf(series.allocated), peakOf(series.reserved), 1);
  return { times: pick("time_ns"), ...series, peak };
}

// In the order of data/lanes.sql, after the critical path's own.
function makeLanes(run) {
  const [steps, links, scopes, calls, commands] = Object.keys(KINDS).map(loadEvents);
  const memory = loadTable("memory");
  const stepsOf = groupRows(steps, "rank");
  const scopesOf = groupRows(scopes, "thread_id");
  const callsOf = groupRows(calls, "thread_id");
  const commandsOf = groupRows(commands, "stream_id");
  const memoryOf = groupRows(memory, "device_id");
  const threadLinks = groupRows(links, "thread_id");
  const streamLinks = groupRows(links, "stream_id");

  const makers = {
    steps: ({ id, label }) => [{ label, tracks: makeTracks(steps, stepsOf(id), 1) }],
    thread: ({ id, label }) => [
      {
        label: label.replace(/^thread (\d+) \((.+)\)$/, "$2 $1"), // the name tells more
        nested: makeTracks(scopes, scopesOf(id), 48),
        tracks: makeTracks(calls, callsOf(id), 1),
        critical: makeTracks(links, threadLinks(id), 1)[0],
      },
    ],
    stream: ({ id, label }) => [
      {
        label,
        tracks: makeTracks(commands, commandsOf(id), 1),
        critical: makeTracks(links, streamLinks(id), 1)[0],
      },
      {
        label: "as recorded",
        recorded: true,
        tracks: run.scenario ? makeTracks(commands, commandsOf(id), 1, "recorded_") : [],
      },
    ],
    memory: ({ id, label }) =>
      memoryOf(id).length ? [{ label, memory: makeMemory(memory, memoryOf(id)) }] : [],
  };
  return [
    { label: "Critical path", tracks: makeTracks(links, [...links.values.cause.keys()], 1) },
    ...loadRows("lanes").flatMap((row) =>
      makers[row.kind](row).map((lane) => ({ ...lane, group: row.heading })),
    ),
  ]
    .map((lane) => ({ nested: [], tracks: [], open: false, ...lane }))
    .filter((lane) => lane.memory || lane.nested.length || lane.tracks.length);
}
