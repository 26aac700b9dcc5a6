// Draws the page for the chosen device, workload and math mode. A link may choose them:
// #workload=bert&math=split. Unless it does, each workload is shown in its best mode.

const data = JSON.parse(byId("data").textContent);
const shapeTable = new ShapeTable();
const kAllWorkloads = "all workloads";

/** Fills a menu, keeping its choice where it can; a menu of one is hidden. */
function offer(id, labels, wanted) {
  const menu = byId(id);
  menu.replaceChildren(...labels.map((label) => html("option", {value: label}, label)));
  menu.selectedIndex = Math.max(0, labels.indexOf(wanted));
  menu.parentElement.hidden = labels.length < 2;
  return menu.selectedIndex;
}

function choose(id, label) {
  const choices = new URLSearchParams(location.hash.slice(1));
  choices.set(id, label);
  location.hash = choices;
}

/** Fills a section, or hides it if `content` is null. */
function fill(id, content) {
  byId(id).closest("section").hidden = content === null;
  byId(id).replaceChildren(...[content ?? []].flat());
}

function provenance({label, versions, dates}) {
  const timing =
    versions.length === 0 ? "" : ` Timed from ${dates[0]} to ${dates[1]}, under ${versions.join("; ")}.`;
  return `${label}.${timing}`;
}

function draw() {
  const choices = new URLSearchParams(location.hash.slice(1));
  const device = data.devices[offer("device", data.devices.map(({label}) => label), choices.get("device"))];
  const sets = data.workloads.map((workload) => ({name: workload.name, workloads: [workload]}));
  const logged = data.workloads.filter((workload) => workload.logged);
  if (logged.length > 1) sets.unshift({name: kAllWorkloads, workloads: logged});
  const {workloads} = sets[offer("workload", sets.map(({name}) => name), choices.get("workload"))];
  const {modes} = device;
  const mathFor = (some) =>
    modes.includes(choices.get("math")) ? choices.get("math") : bestMath(data, device, some);
  const math = modes[offer("math", modes, mathFor(workloads))];

  const pooled = workloads.length > 1;
  const view = {file: data.file, device, math, pooled, rows: rowsOf(data, device, math, workloads)};
  const lineOf = (workload) => ({
    name: workload.name,
    math: mathFor([workload]),
    rows: rowsOf(data, device, mathFor([workload]), [workload]),
    choose: () => choose("workload", workload.name)
  });
  byId("file").textContent = [data.file, ...(sets.length === 1 ? [sets[0].name] : [])].join(" · ");
  fill("summary", summary(view));
  fill("deploy", deployment(view));
  fill("workloads", pooled ? workloadTable(workloads.map(lineOf)) : null);
  fill("speedups", speedupPlot(view));
  fill("roofline", rooflinePlot(view));
  fill("sweeps", sweepPlots(view));
  fill("kernels", kernelTable(view));
  fill("losses", lossTable(view));
  fill("provenance", provenance(device));
  shapeTable.show(view.rows);
}

for (const id of ["device", "workload", "math"])
  byId(id).addEventListener("change", () => choose(id, byId(id).value));
addEventListener("hashchange", draw);
document.title = `gemmsmith: ${data.file}`;
draw();
