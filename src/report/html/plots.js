// The figures of a spec's cases in one table, and their plots, case beside case.

const MOST_PLOTTED = 24, PLOT = { width: 260, height: 110, left: 52, bottom: 18, top: 8 };

function briefTime(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${+(seconds / size).toPrecision(3)}${unit}`;
}

/** Series as steps over `share` of the width, on a scale from 0 to `most`. */
function plot(title, series, { most, show, ends, share = 1 }) {
  const { width, height, left, bottom, top } = PLOT, floor = height - bottom;
  const y = value => floor - ((floor - top) * value) / (most || 1);
  const line = ([name, values]) => {
    const x = at => left + ((width - left - 4) * share * at) / values.length;
    const points = values.flatMap((value, at) => [`${x(at)},${y(value)}`, `${x(at + 1)},${y(value)}`]).join(" ");
    return svg("polyline", { points, class: `series ${name}` });
  };
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor, class: "dim" }, text);
  const peaks = series.map(([name, values]) => `${name} peaks at ${show(Math.max(0, ...values))}`).join(", ");
  const keys = series.length > 1 ? series.map(([name]) => html("span", {}, " ", html("i", { class: `series ${name}` }), name)) : [];
  return html("figure", {}, html("figcaption", {}, title, keys),
    svg("svg", { width, height, role: "img", "aria-label": `${title}: ${peaks}` },
      [top, floor].map(level => svg("line", { x1: left, x2: width - 4, y1: level, y2: level })), series.map(line),
      label(left - 5, top + 4, "end", show(most)), label(left - 5, floor + 3, "end", "0"),
      label(left, height - 3, "start", ends[0]), label(width - 4, height - 3, "end", ends[1])));
}

/** Every case has the same scales, so that the plots can be compared by eye. */
function plotsOf({ rows, cases }) {
  const all = cases.flatMap((it, at) => it.measurements.map(({ of, plots }) => ({ name: [rows[at + 1][0], of].filter(Boolean).join(", "), ...plots })));
  const shown = all.slice(0, MOST_PLOTTED), most = read => Math.max(0, ...shown.flatMap(read));
  const [span, waiting, wait] = [most(it => it.span), most(it => it.waiting), most(it => it.waits)];
  const column = it => {
    const overTime = { ends: ["0", briefTime(span)], share: it.span / span };
    return html("section", {}, html("h4", {}, it.name),
      it.span && plot("Waiting tasks", [["waiting", it.waiting]], { most: waiting, show: count => `${+count.toPrecision(3)}`, ...overTime }),
      it.span && plot("Utilization", it.utilization, { most: 1, show: percent, ...overTime }),
      plot("Waits, shortest to longest", [["wait", it.waits]], { most: wait, show: briefTime, ends: ["0%", "100% of tasks"] }));
  };
  return [html("div", { class: "plots" }, shown.map(column)), all.length > shown.length && html("p", { class: "dim" }, `Only the first ${MOST_PLOTTED} are plotted.`)];
}

function figuresView(comparison, id) {
  const [titles, ...rows] = comparison.rows;
  const row = ([name, ...cells], at) => html("tr", { class: comparison.cases[at].id === id ? "chosen" : "" },
    html("th", { scope: "row" }, html("a", { href: linkTo(comparison.cases[at].id) }, name || "this case")), cells.map(cell => html("td", {}, cell)));
  const table = html("table", {}, html("thead", {}, html("tr", {}, titles.map(title => html("th", { scope: "col" }, title)))), html("tbody", {}, rows.map(row)));
  return [html("h3", {}, "Figures"), html("div", { class: "figures", tabindex: 0 }, table), ...plotsOf(comparison)];
}
