// One kind of chart: series of dots or lines on two axes, with a tooltip for the nearest point.

const kFrame = {
  width: 580,
  height: 330,
  left: 56,
  right: 22,
  top: 12,
  bottom: 44
};
const kMostTicks = 8;
const kMostDotsOnALine = 40;

function extent(values) {
  return values.reduce(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

function roundTicks(low, high) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / kMostTicks));
  const step =
    [1, 2, 5, 10].map((factor) => factor * decade).find((size) => (high - low) / size <= kMostTicks);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

function logTicks(low, high) {
  if (high / low < 5) return roundTicks(low, high);
  const ticks = [];
  const factors = high / low < 300 ? [1, 2, 5] : [1];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); ++power) {
    ticks.push(
      ...factors.map((factor) => factor * 10 ** power).filter((tick) => tick >= low && tick <= high));
  }
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / kMostTicks) === 0);
}

/** Maps `values` to pixels from `from` to `to`. A linear axis starts at 0. */
function scaleFor(axis, values, from, to) {
  const [smallest, largest] = extent([...values, ...(axis.include ?? [])]);
  const margin = axis.log ? Math.max((largest / smallest) ** 0.05, 1.05) : 1.04;
  const [low, high] = [axis.log ? smallest / margin : 0, largest * margin];
  const warp = axis.log ? Math.log : (value) => value;
  return {
    low,
    high,
    ticks: (axis.log ? logTicks : roundTicks)(low, high),
    at: (value) => from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low)),
  };
}

function drawAxes(spec, x, y) {
  const {width, height, left, right, top, bottom} = kFrame;
  const floor = height - bottom;
  const gridline = (x1, x2, y1, y2) => svg("line", {class: "gridline", x1, x2, y1, y2});
  const label = (text, anchor, place) => svg("text", {...place, "text-anchor": anchor}, text);
  return svg("g", {},
    x.ticks.flatMap((tick) => [gridline(x.at(tick), x.at(tick), top, floor),
      label((spec.x.spell ?? brief)(tick), "middle", {x: x.at(tick), y: floor + 16})]),
    y.ticks.flatMap((tick) => [gridline(left, width - right, y.at(tick), y.at(tick)),
      label((spec.y.spell ?? brief)(tick), "end", {x: left - 6, y: y.at(tick) + 4})]),
    label(spec.x.title, "middle", {x: (left + width - right) / 2, y: height - 8}),
    label(spec.y.title, "middle", {transform: `translate(10 ${(top + floor) / 2}) rotate(-90)`}));
}

const pixels = (points, x, y) =>
  points.map((point) => `${x.at(point.x).toFixed(1)},${y.at(point.y).toFixed(1)}`).join(" ");

/**
 * A dotted level across the chart, labelled at the left where few points are, and a solid line through
 * `points`.
 */
function drawGuide({label, level, points}, x, y) {
  const across = [{x: x.low, y: level}, {x: x.high, y: level}];
  return svg("g", {}, svg("polyline", {class: "guide level", points: pixels(across, x, y)}),
    svg("polyline", {class: "guide", points: pixels(points, x, y)}),
    svg("text", {class: "guide-label", x: kFrame.left + 4, y: y.at(level) - 5}, label));
}

function drawSeries({kind, line, points}, x, y) {
  const dot = (point) =>
    svg("circle", {cx: x.at(point.x).toFixed(1), cy: y.at(point.y).toFixed(1), r: point.radius ?? 2.5});
  const crowded = line && points.length > kMostDotsOnALine;
  return svg("g", {class: `dots series-${kind}`},
    line ? svg("polyline", {class: "line", points: pixels(points, x, y)}) : null, crowded ? [] : points.map(dot));
}

function followPointer(picture, points, x, y) {
  const tooltip = byId("tooltip");
  const cursor = svg("circle", {class: "cursor", r: 6});
  const hide = () => {
    tooltip.hidden = true;
    cursor.remove();
  };
  picture.addEventListener("pointerleave", hide);
  picture.addEventListener("pointermove", (event) => {
    const place =
      new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    const distance = (point) => Math.hypot(x.at(point.x) - place.x, y.at(point.y) - place.y);
    const nearest = least(points, distance);
    if (distance(nearest) > 24) return hide();
    picture.append(filled(cursor, {cx: x.at(nearest.x), cy: y.at(nearest.y)}, []));
    tooltip.textContent = nearest.describe();
    tooltip.hidden = false;
    tooltip.style.left =
      `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 24))}px`;
    tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight - 8)}px`;
  });
}

/**
 * `spec` has axes `x` and `y` ({title, log, spell, include}), `series` ({label, kind, line, points}), and may
 * have `guides(x, y)`, which gives {label, level, points} for those scales. A point is {x, y, radius,
 * describe()}.
 */
function chart(spec) {
  const series =
    spec.series.map((one) => ({...one, points: one.points.filter((point) => point.x > 0 && point.y > 0)}))
      .filter((one) => one.points.length > 0);
  const points = series.flatMap((one) => one.points);
  if (points.length === 0) return note("There is nothing to draw.");

  const {width, height, left, right, top, bottom} = kFrame;
  const x = scaleFor(spec.x, points.map((point) => point.x), left, width - right);
  const y = scaleFor(spec.y, points.map((point) => point.y), height - bottom, top);
  const picture = svg("svg",
    {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${spec.y.title} against ${spec.x.title}`},
    drawAxes(spec, x, y), series.map((one) => drawSeries(one, x, y)).reverse(),  // The first lies on top.
    (spec.guides?.(x, y) ?? []).map((guide) => drawGuide(guide, x, y)));
  followPointer(picture, points, x, y);
  return html("div", {}, picture,
    html(
      "div", {class: "legend"}, series.map((one) => html("span", {class: `series-${one.kind}`}, one.label))));
}
