// Uses the report as a reader would, then replaces the page with what it saw.
const errors = [];
addEventListener("error", (event) => errors.push(event.message));

function observe(say) {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  say(`images: ${all("img").length}`);
  say(`title: ${document.title}`);
  say(`headline: ${texts("#headline")}`);
  say(`figures: ${texts(".figures dd").join("|")}`);
  say(`deploy: ${texts("#deploy pre").join("|")}`);
  say(`math: ${document.getElementById("math").value}; ${texts("#workloads td:nth-child(2)").join("|")}`);
  if (location.hash === "#top") return;
  const dots = (plot, kind) => all(`#${plot} .series-${kind} circle`).length;
  say(`dots: ${dots("speedups", "ours")} faster, ${dots("speedups", "loss")} slower, ` +
    `${dots("roofline", "guess")} hollow`);
  const shown = texts("#sweeps .legend")[0].includes("<img src=x");
  say(`sweep: ${all("#sweeps .line").length} lines; hostile label shown: ${shown}`);
  say(`loss: ${texts("#losses td").join("|")}`);

  const {x, y} = all("#speedups .series-loss circle")[0].getBoundingClientRect();
  all("#speedups svg")[0].dispatchEvent(new PointerEvent("pointermove", {clientX: x + 4, clientY: y + 4}));
  say(`tooltip: ${texts("#tooltip")[0].split("\n")[0]}`);

  for (let i = 0; i < 2; ++i)
    all("#shapes th button").find((button) => button.textContent === "speed-up").click();
  say(`slowest first: ${texts("#shapes td")[0]}`);

  const filter = document.getElementById("filter");
  filter.value = "NN predicted";
  filter.dispatchEvent(new Event("input"));
  say(`filtered: ${texts("#matches")}, ${texts("#shapes td")[0]}, ${texts("#shapes td.predicted")[1][0]}`);
}

addEventListener("load", () => {
  const lines = [];
  try {
    observe((line) => lines.push(line));
  } catch (error) {
    errors.push(error.message);
  }
  document.documentElement.textContent = [...lines, `errors: ${errors.length}`, ...errors, ""].join("\n");
});
