// The arithmetic: from the page's data to rows, totals, kernel shares and sweeps.

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const least = (items, of) => items.reduce((best, item) => (of(item) < of(best) ? item : best));
const descending = (items, of) => [...items].sort((a, b) => of(b) - of(a));

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** One row for each problem of the workloads, with what the selector serves for it. */
function rowsOf(data, device, math, workloads) {
  const entries = grouped(workloads.flatMap((workload) => workload.entries), (entry) => entry.problem);
  const rows = [...entries].map(([index, own]) => {
    const problem = data.problems[index];
    const answer = device.answers[math][index] ?? device.answers.ieee[index];
    const calls = sum(own, (entry) => entry.calls);
    const us = answer.time_us ?? null;
    const vendorUs = answer.vendor_us ?? null;
    const speedAt = (time) => (time > 0 ? (problem.flops / time) * 1e6 : null);
    return {
      problem,
      calls,
      us,
      vendorUs,
      match: answer.match,
      dropIn: answer.dropin ?? null,
      reason: answer.reason ?? null,
      dropInSpeedup: answer.dropin_speedup ?? 1,
      stale: answer.stale ?? false,
      pinned: answer.pinned ?? false,
      predicted: answer.match === "predicted",
      solution: device.solutions[answer.solution] ?? null,
      recorded: own.flatMap((entry) => entry.recorded ?? []),
      totalUs: calls * (us ?? 0),
      speedup: us > 0 && vendorUs > 0 ? vendorUs / us : null,
      speed: speedAt(us),
      vendorSpeed: speedAt(vendorUs),
    };
  });
  const totalUs = sum(rows, (row) => row.totalUs);
  for (const row of rows) row.share = totalUs > 0 ? row.totalUs / totalUs : 0;
  return rows;
}

/** The math mode that is fastest on the workloads. A later one must gain 2% to be worth turning on. */
function bestMath(data, device, workloads) {
  const [first, ...later] =
    device.modes.map((math) => ({math, rows: rowsOf(data, device, math, workloads)}));
  const faster = (best, other) => {
    const timeOf = ({rows}) => sum(rows.filter((_, i) => best.rows[i].us !== null), (row) => row.totalUs);
    return timeOf(other) < 0.98 * timeOf(best) ? other : best;
  };
  return later.reduce(faster, first).math;
}

const compared = (rows) => rows.filter((row) => row.speedup !== null);
const isSlower = (row) => row.speedup !== null && row.speedup < 1;

/** Over the shapes where both we and the vendor were timed; null if there are none. */
function totalsOf(rows) {
  const both = compared(rows);
  const oursUs = sum(both, (row) => row.totalUs);
  if (oursUs === 0) return null;
  const vendorUs = sum(both, (row) => row.calls * row.vendorUs);
  return {
    shapes: both.length,
    oursUs,
    vendorUs,
    dropInUs: sum(both, (row) => (row.calls * row.vendorUs) / row.dropInSpeedup),
    weighted: vendorUs / oursUs,
    geometricMean: Math.exp(sum(both, (row) => Math.log(row.speedup)) / both.length),
    worst: least(both, (row) => row.speedup).speedup,
  };
}

function kernelShares(rows) {
  const groups = grouped(rows.filter((row) => row.solution), (row) => row.solution.kernel);
  const shares = [...groups].map(([name, own]) => ({
    name,
    shapes: own.length,
    share: sum(own, (row) => row.share),
    predictedShare: sum(own, (row) => (row.predicted ? row.share : 0)),
  }));
  for (const kernel of shares) kernel.predicted = kernel.predictedShare > kernel.share / 2;
  return descending(shares, (kernel) => kernel.share);
}

const kSizes = ["m", "n", "k"];
const kLeastSweep = 5;

/** The rows in which the `varying` sizes are equal, grouped by all else, with one row for each size. */
function sweepsAlong(varying, rows) {
  const sizeOf = (row) => row.problem[varying[0]];
  const sizesOf = (problem) => kSizes.map((name) => (varying.includes(name) ? varying.at(-1) : problem[name]));
  const titleOf = ({problem}) => `${problem.kind} ${sizesOf(problem).join(" × ")}`;
  const fitting = rows.filter((row) => varying.every((name) => row.problem[name] === sizeOf(row)));
  return [...grouped(fitting, titleOf)].map(([title, own]) => {
    const points =
      [...grouped(own, sizeOf)].map(([size, alike]) => ({size, row: least(alike, (row) => -row.calls)}));
    return {title, axis: varying.join(" = "), points: points.sort((a, b) => a.size - b.size)};
  });
}

/** Those with recorded speeds first, then the heaviest. */
function sweepsOf(rows) {
  const timed = rows.filter((row) => row.speed !== null);
  const sweeps = ["mnk", "mn", "mk", "nk", "m", "n", "k"]
                   .flatMap((varying) => sweepsAlong([...varying], timed))
                   .filter((sweep) => sweep.points.length >= kLeastSweep);
  const hasRecords = (sweep) => sweep.points.some(({row}) => row.recorded.length > 0);
  return descending(sweeps, (sweep) => Number(hasRecords(sweep)) + sum(sweep.points, ({row}) => row.share));
}
