// The page's tables. Columns with a `value` can be sorted by it.

const guessed = (row) => (row.predicted ? "predicted" : "");
const roughly = (row, text) => (row.predicted ? `≈ ${text}` : text);
const slowerIf = (value) => (value !== null && value < 1 ? "slower" : "");
const solutionText = (row) =>
  (row.pinned ? "pinned: " : "") + (row.solution?.name ?? (row.pinned ? "vendor" : "none"));
const fateText = (row) => (row.dropIn === null ? "" : `${row.dropIn}, as ${row.reason}`);

const kColumns = {
  shape:
    {title: "shape", kind: "left name", cell: (row) => row.problem.text, value: (row) => row.problem.flops},
  calls: {title: "calls", cell: (row) => whole(row.calls), value: (row) => row.calls},
  share: {title: "share", cell: (row) => percent(row.share), value: (row) => row.share, kindOf: guessed},
  time:
    {title: "time", cell: (row) => roughly(row, duration(row.us)), value: (row) => row.us, kindOf: guessed},
  vendor: {title: "vendor", cell: (row) => duration(row.vendorUs), value: (row) => row.vendorUs},
  speedup: {
    title: "speed-up",
    cell: (row) => ratio(row.speedup),
    value: (row) => row.speedup,
    kindOf: (row) => slowerIf(row.speedup)
  },
  speed: {
    title: "speed",
    cell: (row) => roughly(row, speed(row.speed)),
    value: (row) => row.speed,
    kindOf: guessed
  },
  dropIn: {title: "drop-in", kind: "left", cell: fateText, value: fateText},
  solution: {title: "solution", kind: "left name", cell: solutionText, value: solutionText, kindOf: guessed},
};

/** `lines` are {name, rows, choose()}. */
function workloadTable(lines) {
  const time = (title, key) => ({title, cell: ({totals}) => duration(totals?.[key] ?? null)});
  const speedup = (title, key) => ({
    title,
    cell: ({totals}) => ratio(totals?.[key] ?? null),
    kindOf: ({totals}) => slowerIf(totals?.[key] ?? null)
  });
  return table(
    [
      {
        title: "workload",
        kind: "left",
        cell: (line) => html("button", {type: "button", click: line.choose}, line.name)
      },
      {title: "math", kind: "left", cell: (line) => line.math},
      {title: "shapes", cell: (line) => whole(line.rows.length)},
      {title: "compared", cell: (line) => whole(line.totals?.shapes ?? 0)},
      time("vendor", "vendorUs"),
      time("gemmsmith", "oursUs"),
      speedup("weighted speed-up", "weighted"),
      speedup("geometric mean", "geometricMean"),
      speedup("worst shape", "worst"),
    ],
    lines.map((line) => ({...line, totals: totalsOf(line.rows)})));
}

function kernelTable({rows, device}) {
  const kernels = kernelShares(rows);
  const bars = ({share, predictedShare}) => [bar((share - predictedShare) / kernels[0].share),
    predictedShare > 0 ? bar(predictedShare / kernels[0].share, "predicted") : null,
  ];
  const columns = [
    {title: "kernel", kind: "left name", cell: (kernel) => kernel.name},
    {title: "shapes", cell: (kernel) => whole(kernel.shapes)},
    {title: "share", cell: (kernel) => roughly(kernel, percent(kernel.share)), kindOf: guessed},
    {title: "", kind: "share", cell: bars},
  ];
  const total = `With helpers and fallbacks, this device has ${counted(device.kernels, "kernel")} in the file.`;
  return html("div", {}, inSteps(kernels, 10, (shown) => table(columns, shown)), note(total));
}

function lossTable({rows}) {
  const lostUs = (row) => row.calls * (row.us - row.vendorUs);
  const losses = descending(rows.filter(isSlower), lostUs);
  if (losses.length === 0)
    return note(compared(rows).length > 0 ? "None: no compared shape is slower." : "No shape was compared.");
  const columns =
    [kColumns.shape, kColumns.time, kColumns.speedup, {title: "lost", cell: (row) => duration(lostUs(row))}];
  return inSteps(losses, 10, (shown) => table(columns, shown));
}

/** What a spreadsheet would run as a formula gets a leading apostrophe. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${(/^[\s=+\-@]/.test(value) ? "'" : "") + value.replaceAll("\"", "\"\"")}"`;
}

function csvOf(rows) {
  const cells = ({problem, ...row}) => [problem.text, problem.m, problem.n, problem.k, row.calls, row.match,
    row.solution?.name, row.us, row.vendorUs, row.dropIn, row.reason];
  return [
    "problem,m,n,k,calls,match,solution,time_us,vendor_us,dropin,reason",
    ...rows.map((row) => cells(row).map(csvCell).join(",")), ""
  ].join("\n");
}

/** The table of all shapes. Its filter and order outlast a change of view. */
class ShapeTable {
  rows = [];
  sortedBy = kColumns.share;
  ascending = false;

  constructor() {
    byId("filter").addEventListener("input", () => this.draw());
    byId("csv").addEventListener("click", () => {
      html("a", {
        download: "shapes.csv",
        href: URL.createObjectURL(new Blob([csvOf(this.chosen())], {type: "text/csv"}))
      }).click();
    });
  }

  show(rows) {
    this.rows = rows;
    this.draw();
  }

  /** The rows that hold every word of the filter, in order; those with no value come last. */
  chosen() {
    const words = byId("filter").value.toLowerCase().split(/[\s,]+/);
    const matches = (row) => {
      const verdict = row.speedup === null ? "" : isSlower(row) ? "slower" : "faster";
      const text = `${row.problem.text} ${solutionText(row)} ${row.match} ${verdict} ${row.dropIn ?? ""}`.toLowerCase();
      return words.every((word) => text.includes(word));
    };
    const sign = this.ascending ? 1 : -1;
    const order = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
    return this.rows.filter(matches).sort((a, b) => order(this.sortedBy.value(a), this.sortedBy.value(b)));
  }

  sortBy(column) {
    this.ascending = column === this.sortedBy && !this.ascending;
    this.sortedBy = column;
    this.draw();
    byId("shapes").querySelector("[aria-sort] button").focus();
  }

  draw() {
    const applies = (column) => column !== kColumns.dropIn || this.rows.some((row) => row.dropIn !== null);
    const columns = Object.values(kColumns).filter(applies).map((column) => ({
      ...column,
      title: html("button", {type: "button", click: () => this.sortBy(column)}, column.title),
      sorted: column !== this.sortedBy ? null :
        this.ascending                 ? "ascending" :
                                         "descending",
    }));
    const rows = this.chosen();
    byId("matches").textContent = `${whole(rows.length)} of ${counted(this.rows.length, "shape")}`;
    byId("shapes").replaceChildren(inSteps(rows, 25, (shown) => table(columns, shown)));
  }
}
