// The picture of one run: a column for each tick, and a band for each agent and queue.

/** An element. Children that are strings become text, never markup. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const LABELS = 130, AXIS = 38, LANE = 20, QUEUE = 48, LETTER = 6.6;
const SHADES = { running: "running", staging: "starting", starting: "starting", killing: "starting", finished: "away", unreachable: "away" };
const LEGEND = [
  ["starting", "staging, starting or killing"], ["running", "running"], ["away", "finished or unreachable"],
  ["lost", "ended otherwise"], ["reserved", "reserved"], ["volume", "volumes"],
];
const QUEUE_LEGEND = [["reserved", "queue's usage after each action"], ["guaranteed", "its guarantee"], ["most", "its maximum"]];

const percent = share => `${+(share * 100).toFixed(1)}%`;

function clipped(text, width) {
  const room = Math.floor(width / LETTER);
  return text.length <= room ? text : room < 3 ? "" : `${text.slice(0, room - 1)}…`;
}

/** A track's values, each with the ticks at which it begins and ends. */
const stretches = (track, end) => track.map(([from, value], at) => ({ from, to: track[at + 1]?.[0] ?? end, value }));

class Picture {
  constructor(trace, steps, width) {
    Object.assign(this, { trace, steps, end: trace.ticks.length, y: AXIS, parts: [] });
    this.tick = Math.max(44, Math.min(160, Math.floor((width - LABELS) / this.end)));
    this.width = this.x(this.end);
  }

  x(tick) {
    return LABELS + tick * this.tick;
  }

  text(x, y, width, text, style = "") {
    this.parts.push(svg("text", { x: x + 5, y: y + 14, class: style }, clipped(text, width - 7)));
  }

  bar({ from, to }, y, shade, label, title = label) {
    const x = this.x(from), width = this.x(to) - x;
    this.parts.push(svg("rect", { x, y, width, height: LANE - 1, rx: 3, class: `bar ${shade}` }, svg("title", {}, title)));
    this.text(x, y, width, label);
  }

  band(name, detail, draw) {
    const top = this.y;
    this.parts.push(svg("line", { x1: 0, x2: this.width, y1: top, y2: top }));
    this.y += 3;
    this.text(0, this.y, LABELS, name, "name");
    this.parts.push(svg("rect", { y: top, width: LABELS, height: LANE, fill: "transparent" }, svg("title", {}, `${name}: ${detail}`)));
    draw();
    this.y = Math.max(this.y, top + LANE + 3) + 2;
  }

  /** A lane for a track of texts, if any of them is worth showing. */
  lane(track, shade, label) {
    const shown = stretches(track, this.end).filter(({ value }) => label(value));
    shown.forEach(stretch => this.bar(stretch, this.y, shade, label(stretch.value)));
    if (shown.length) this.y += LANE;
  }

  tasks(tasks) {
    const freeFrom = [];
    for (const { name, resources, states } of tasks) {
      const [last, [, hasEnded]] = states.at(-1);
      let lane = freeFrom.findIndex(tick => tick <= states[0][0]);
      if (lane < 0) lane = freeFrom.length;
      freeFrom[lane] = hasEnded ? last + 1 : this.end;
      for (const stretch of stretches(states, freeFrom[lane])) {
        const [state] = stretch.value, both = `${name} ${state}`;
        const fits = clipped(both, (stretch.to - stretch.from) * this.tick - 7) === both;
        this.bar(stretch, this.y + lane * LANE, SHADES[state] ?? "lost", fits ? both : name, `${both}: ${resources}`);
      }
    }
    this.y += freeFrom.length * LANE;
  }

  agent(agent, index) {
    this.band(agent.name, agent.total, () => {
      this.lane(agent.presence, "away", presence => presence !== "up" && `agent ${presence}`);
      this.tasks(this.trace.tasks.filter(task => task.agent === index));
      this.lane(agent.reserved, "reserved", held => held && `reserved ${held}`);
      this.lane(agent.volumes, "volume", held => held && `volume ${held}`);
    });
  }

  queue(name, track) {
    this.band(`queue ${name}`, "its share of the default partition", () => {
      const full = Math.max(1, ...track.map(([, { used }]) => used)), top = this.y + 2;
      const level = share => top + QUEUE * (1 - Math.max(share, 0) / full);
      for (const { from, to, value: { used, guaranteed, most, resources } } of stretches(track, this.end)) {
        const x1 = this.x(from), x2 = this.x(to), y = level(used);
        const label = percent(used) + (guaranteed === null ? "" : ` / ${percent(guaranteed)}`);
        const title = `uses ${percent(used)} (${resources})` + (guaranteed === null ? "" : `, guaranteed ${percent(guaranteed)}`);
        this.parts.push(svg("rect", { x: x1, y, width: x2 - x1, height: top + QUEUE - y, class: "bar reserved" }, svg("title", {}, title)));
        for (const [style, share] of Object.entries({ guaranteed, most })) {
          if (share !== null) this.parts.push(svg("line", { x1, x2, y1: level(share), y2: level(share), class: style }));
        }
        const isLow = guaranteed !== null && guaranteed < 0.4 * full;
        if (resources) this.text(x1, isLow ? top : top + QUEUE - LANE + 1, x2 - x1, clipped(label, x2 - x1 - 7) === label ? label : percent(used));
      }
      this.y = top + QUEUE;
    });
  }

  /** The steps and the virtual time along the top, and a column behind each step. */
  axis(showStep) {
    const { ticks } = this.trace, columns = [];
    const changes = part => ticks.map((tick, at) => [at, tick[part]]).filter(([at, it]) => at === 0 || ticks[at - 1][part] !== it);
    this.text(0, 0, LABELS, "step", "dim");
    this.text(0, 17, LABELS, "virtual time", "dim");
    for (const { from, to, value } of stretches(changes(0), this.end)) {
      const step = this.steps[value], x = this.x(from), width = this.x(to) - x, number = step ? value + 1 : 0;
      const style = step?.outcome === "failed" ? "column wrong" : "column";
      const column = svg("rect", { x, width, height: this.y, class: style }, svg("title", {}, step?.text ?? "registration"));
      column.onclick = () => showStep(number);
      columns.push(column, svg("line", { x1: x, x2: x, y2: this.y }));
      this.text(x, 0, width, !step ? "start" : width < 60 ? `${number}` : `${number} ${step.text.split(":")[0]}`);
    }
    for (const { from, to, value } of stretches(changes(1), this.end)) this.text(this.x(from), 17, (to - from) * this.tick, value, "dim");
    return columns;
  }

  draw(showStep) {
    const queues = Object.entries(this.trace.queues), leftOut = this.trace.left_out;
    this.trace.agents.forEach((agent, index) => this.agent(agent, index));
    queues.forEach(([name, track]) => this.queue(name, track));
    const label = "Tasks, reservations and queues over the steps. The table of steps has the same events as text.";
    const drawing = svg("svg", { width: this.width, height: this.y, role: "img", "aria-label": label }, this.axis(showStep), this.parts);
    const legend = [...LEGEND, ...(queues.length ? QUEUE_LEGEND : [])].map(([style, text]) => html("span", {}, html("i", { class: style }), text));
    return [
      html("div", { class: "picture", tabindex: 0 }, drawing),
      html("p", { class: "legend" }, legend, leftOut.length && html("b", {}, `Too large to draw in full: it leaves out ${leftOut.join(" and ")}.`)),
    ];
  }
}
