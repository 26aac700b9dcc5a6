// Builds elements and spells quantities. Strings only ever become text nodes, so nothing from a log can be
// markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      element.addEventListener(name, value);
    else if (value !== null)
      element.setAttribute(name, value);
  }
  for (const child of children.flat())
    if (child !== null) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (text) => html("p", {class: "note"}, text);
const bar = (fraction, kind = "") => html("span", {class: `bar ${kind}`, style: `width: ${100 * fraction}%`});

/** Fills its own holder with `draw(first few)`, and a button that shows more. */
function inSteps(items, step, draw) {
  const holder = html("div");
  const show = (shown) => {
    holder.replaceChildren(draw(items.slice(0, shown)));
    if (shown >= items.length) return;
    const label = `Show more (${whole(items.length - shown)} left)`;
    holder.append(html("button", {class: "more", type: "button", click: () => show(shown * 4)}, label));
  };
  show(step);
  return holder;
}

/** A column has a `title` and `cell(row)`, and may have `kind` (classes), `kindOf(row)` and `sorted`. */
function table(columns, rows) {
  const heading = (column) =>
    html("th", {class: column.kind ? "left" : null, "aria-sort": column.sorted ?? null}, column.title);
  const cell = (column, row) =>
    html("td", {class: `${column.kind ?? ""} ${column.kindOf?.(row) ?? ""}`}, column.cell(row));
  return html("table", {}, html("thead", {}, html("tr", {}, columns.map(heading))),
    html("tbody", {}, rows.map((row) => html("tr", {}, columns.map((column) => cell(column, row))))));
}

const kNothing = "–";
const whole = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const threeDigits = (value) => (value >= 999.5 ? whole(Math.round(value)) : value.toPrecision(3));
const ratio = (value) => (value === null ? kNothing : `${threeDigits(value)}×`);
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

/** The value under the first of `units`, each 1000 times the last, that keeps it below 1000. */
function scaled(value, units, spell = threeDigits) {
  let step = 0;
  for (; value >= 999.5 && step + 1 < units.length; ++step) value /= 1000;
  return spell(value) + units[step];
}

const kPrefixes = ["", " k", " M", " G", " T", " P", " E"];
const duration = (us) => (us === null ? kNothing : scaled(us, [" µs", " ms", " s"]));
const speed = (flops) => (flops === null ? kNothing : scaled(flops, [" ", ...kPrefixes.slice(1)]) + "FLOP/s");
const brief = (value) => scaled(value, kPrefixes, (part) => String(Number(part.toPrecision(3))));
