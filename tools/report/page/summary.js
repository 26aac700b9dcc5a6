// The top of the page: the time saved, and how to get it.

function figureList(figures) {
  const figure = ([label, value, kind]) =>
    html("div", {}, html("dt", {}, label), html("dd", {class: kind ?? null}, value));
  return html("dl", {class: "figures"}, figures.map(figure));
}

function shapeFigures({rows}) {
  const count = (match) => rows.filter((row) => row.match === match).length;
  const figures = [["shapes measured", whole(count("exact"))]];
  if (count("predicted") > 0) figures.push(["predicted", whole(count("predicted")), "predicted"]);
  if (count("none") > 0) figures.push(["not served", whole(count("none"))]);
  for (const fate of ["serves", "picks", "forwards"]) {
    const shapes = rows.filter((row) => row.dropIn === fate).length;
    if (shapes > 0) figures.push([`the drop-in ${fate}`, whole(shapes)]);
  }
  return [...figures, ["main kernels", whole(kernelShares(rows).length)]];
}

function uncomparedSummary(view) {
  const predicted = view.rows.some((row) => row.predicted);
  const time = duration(sum(view.rows, (row) => row.totalUs));
  return [
    html("h2", {id: "headline", class: predicted ? "predicted" : null},
      predicted ? `About ${time}, predicted` : `${time} in all`),
    note(`No shape was timed beside a vendor library on ${view.device.model}, so no saving can be given.`),
    figureList(shapeFigures(view)),
  ];
}

function summary(view) {
  const totals = totalsOf(view.rows);
  if (totals === null) return uncomparedSummary(view);
  const {vendor, model, drop_in: dropIn} = view.device;
  const savedUs = totals.vendorUs - totals.oursUs;
  const change = `${duration(Math.abs(savedUs))} (${percent(Math.abs(savedUs) / totals.vendorUs)})`;
  const whatIsShown = view.pooled ? "these workloads" : "this workload";
  const partial = totals.shapes < view.rows.length;
  const scope = partial ? `${whole(totals.shapes)} of ${whole(view.rows.length)} shapes` : whatIsShown;

  const lanes = [
    [vendor, totals.vendorUs, "series-vendor"], ["gemmsmith", totals.oursUs, savedUs < 0 ? "series-loss" : ""]
  ];
  if (dropIn) lanes.push(["the drop-in", totals.dropInUs, ""]);
  const longest = Math.max(totals.vendorUs, totals.oursUs);
  const lane = ([label, us, kind]) =>
    [html("span", {}, label), bar(us / longest, kind), html("b", {}, duration(us))];
  const ratioFigure = (label, value) => [label, ratio(value), value < 1 ? "slower" : null];
  return [
    html("h2", {id: "headline"},
      savedUs >= 0 ? `Saves ${change} on ${scope}` : `Takes ${change} longer on ${scope}`),
    note(`Calls × measured time, on ${model}.` + (partial ? " Only shapes timed on both sides count." : "") +
      (view.math === "split" ? ` Ours is split math, from 16-bit pieces; ${vendor} runs plain FP32.` : "") +
      (view.math === "emulate" ? ` Ours is emulate math, from pieces and INT8 residues; ${vendor} uses neither.` : "")),
    html("div", {class: "race"}, lanes.flatMap(lane)),
    figureList([
      ratioFigure("weighted speed-up", totals.weighted), ratioFigure("geometric mean", totals.geometricMean),
      ratioFigure("worst shape", totals.worst), ...shapeFigures(view)
    ]),
  ];
}

/** Safe to paste into a shell. */
function shellWord(path) {
  const word = path.startsWith("-") ? `./${path}` : path;
  return /^[\w./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** What the drop-in would say of most of the time that it forwards. */
function chiefReason(rows) {
  const reasons = [...grouped(rows, (row) => row.reason)];
  return descending(reasons, ([, own]) => sum(own, (row) => row.share))[0][0];
}

function deployment({file, device, math, rows}) {
  const step = (text, command) => [note(text), html("pre", {}, command)];
  const ship = step("Keep only what selection needs:", `gemmsmith db ship ${shellWord(file)} shipped.db`);
  const link = step("Call gemmsmith_open, gemmsmith_select and gemmsmith_run, and link with the library:",
    "cc app.c $(pkg-config --cflags --libs gemmsmith)");
  if (math !== "ieee") link.push(note(`Select with GEMMSMITH_MATH_${math.toUpperCase()}.`));
  if (!device.drop_in) return [...ship, ...link];

  const stale = rows.some((row) => row.stale);
  if (stale || rows.some((row) => row.dropIn !== "forwards")) {
    return [
      ...(stale ? step("The drop-in serves imported winners whose kernels have changed once they are checked on this GPU:",
        `gemmsmith verify --db ${shellWord(file)}`) : []),
      ...ship,
      ...step(`Run the application unchanged; calls that gain nothing stay with ${device.vendor}:`,
        `gemmsmith run --db shipped.db${math === "ieee" ? "" : ` --math ${math}`} -- ./app`),
    ];
  }
  const why = note(`The drop-in would forward every call, most because ${chiefReason(rows)}.`);
  if (!rows.some((row) => row.match === "exact"))
    return [why, ...step("Time them on this GPU first:", `gemmsmith tune --db ${shellWord(file)} -- ./app`)];
  return rows.some((row) => row.speedup === null || row.speedup > 1) ? [why, ...ship, ...link] : [why];
}
