// The page's three plots. A `view` is {file, device, math, pooled, rows}.

function describeRow(row, device) {
  const lines = [
    row.problem.text, `${counted(row.calls, "call")}, ${percent(row.share)} of our time`,
    `${row.predicted ? "predicted" : "gemmsmith"}: ${duration(row.us)}, ${speed(row.speed)}`
  ];
  if (row.speedup !== null)
    lines.push(`${device.vendor}: ${duration(row.vendorUs)}; speed-up ${ratio(row.speedup)}`);
  return [...lines, row.solution.name].join("\n");
}

/** A series of dots whose areas follow the rows' shares of time. */
function weightedDots(view, place, label, kind, rows) {
  const largest = Math.max(extent(view.rows.map((row) => row.share))[1], 0.02);
  const smallest = view.rows.length > 500 ? 1.6 : 3;
  const points = rows.map((row) => ({
    ...place(row),
    radius: (smallest + 7 * Math.sqrt(row.share / largest)).toFixed(1),
    describe: () => describeRow(row, view.device),
  }));
  return {label, kind, points};
}

function speedupPlot(view) {
  const both = compared(view.rows);
  if (both.length === 0) return note("No shape was timed beside the vendor library.");
  const place = (row) => ({x: row.problem.flops, y: row.speedup});
  const series = (label, kind, rows) => weightedDots(view, place, `${label} (${whole(rows.length)})`, kind, rows);
  return chart({
    x: {title: "FLOP per call", log: true},
    y: {title: "speed-up", log: true, include: [0.9, 1.1], spell: (value) => `${brief(value)}×`},
    series: [
      series("faster or equal", "ours", both.filter((row) => !isSlower(row))),
      series("slower", "loss", both.filter(isSlower))
    ],
    guides: () => [{label: view.device.vendor, level: 1, points: []}],
  });
}

function rooflinePlot(view) {
  const bandwidth = view.device.bytes_per_s;
  const timed = view.rows.filter((row) => row.speed !== null);
  const peaks = [...grouped(timed, (row) => row.solution.peak)];
  const place = (row) => ({x: row.problem.flops / row.problem.bytes, y: row.speed});
  const roof = ([peak, rows], x, y) => {
    const names = [...new Set(rows.map((row) => row.solution.arithmetic))];
    const start = Math.max(x.low, y.low / bandwidth);
    return {
      label: `${names.join(", ")}: ${speed(peak)}`,
      points: [{x: start, y: start * bandwidth}, {x: peak / bandwidth, y: peak}, {x: x.high, y: peak}],
      level: peak,
    };
  };
  return chart({
    x: {
      title: `FLOP per byte (memory: ${brief(bandwidth)}B/s)`,
      log: true,
      include: peaks.flatMap(([peak]) => [peak / bandwidth / 2, (2 * peak) / bandwidth])
    },
    y: {title: "FLOP/s", log: true, include: peaks.flatMap(([peak]) => [peak / 2, 1.3 * peak])},
    series: [
      weightedDots(view, place, "measured", "ours", timed.filter((row) => !row.predicted)),
      weightedDots(view, place, "predicted", "guess", timed.filter((row) => row.predicted)),
    ],
    guides: (x, y) => peaks.map((peak) => roof(peak, x, y)),
  });
}

function sweepPlot({title, axis, points}, device) {
  const own = (speedOf) =>
    points.map(({size, row}) => ({x: size, y: speedOf(row), describe: () => describeRow(row, device)}));
  const records = points.flatMap(({size, row}) => row.recorded.map(({label, gflops}) => ({
    label,
    x: size,
    y: gflops * 1e9,
    describe: () => `${row.problem.text}\n${label}, on other hardware: ${speed(gflops * 1e9)}`,
  })));
  const recorded = [...grouped(records, (record) => record.label)].map(
    ([label, series], i) =>
      ({label: `${label} (other hardware)`, kind: `other-${i % 3}`, line: true, points: series}));
  const crowdedAtTheStart = points[points.length >> 1].size < points.at(-1).size / 5;
  return html("div", {}, html("h3", {}, title), chart({
    x: {title: axis, log: crowdedAtTheStart, spell: whole},
    y: {title: "FLOP/s"},
    series: [
      {
        label: "gemmsmith",
        kind: "ours",
        line: true,
        points: own((row) => (row.predicted ? null : row.speed))
      },
      {label: "predicted", kind: "guess", points: own((row) => (row.predicted ? row.speed : null))},
      {label: device.vendor, kind: "vendor", line: true, points: own((row) => row.vendorSpeed)},
      ...recorded,
    ],
  }));
}

/** Null if the workload has no sweep. */
function sweepPlots(view) {
  const sweeps = sweepsOf(view.rows);
  const draw = (shown) =>
    html("div", {class: "multiples"}, shown.map((sweep) => sweepPlot(sweep, view.device)));
  return sweeps.length === 0 ? null : inSteps(sweeps, 4, draw);
}
