// The picture of one run: a column for each tick, and a band for each agent and queue.

/** An element. Children that are strings become text, never markup. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(3)) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const LABELS = 150, AXIS = 38, LANE = 20, QUEUE = 48, LETTER = 6.6;
const SHADES = { running: "running", staging: "starting", starting: "starting", killing: "starting", killed: "killed", finished: "away", unreachable: "away" };
const LEGEND = [
  ["starting", "staging, starting or killing"], ["running", "running"], ["away", "finished or unreachable"],
  ["killed", "killed"], ["lost", "failed or lost"], ["reserved", "reserved"], ["volume", "volumes"],
];
const QUEUE_LEGEND = [["reserved", "queue's usage"], ["guaranteed", "its guarantee"], ["most", "its maximum"]];

const percent = share => `${+(share * 100).toFixed(1)}%`;

/** Names mostly differ at their ends, so it is the middle that goes. */
function clipped(text, width) {
  const room = Math.floor(width / LETTER), tail = Math.ceil(room / 2);
  return text.length <= room ? text : room < 3 ? "" : `${text.slice(0, room - tail - 1)}…${text.slice(-tail)}`;
}

/** A track's values, each with the ticks at which it begins and ends. */
const stretches = (track, end) => track.map(([from, value], at) => ({ from, to: track[at + 1]?.[0] ?? end, value }));

class Picture {
  constructor(trace, steps, width) {
    Object.assign(this, { trace, steps, end: trace.ticks.length, y: 0, parts: [], names: [], bars: [] });
    const texts = [...trace.tasks.map(task => task.name), ...trace.ticks.map(([, time]) => time)];
    const needed = Math.min(130, Math.ceil(Math.max(0, ...texts.map(text => text.length)) * LETTER) + 8);
    this.tick = Math.max(44, needed, Math.min(160, Math.floor((width - LABELS) / this.end)));
    this.width = this.x(this.end);
  }

  x(tick) {
    return tick * this.tick;
  }

  label(x, y, width, text, style = "") {
    return svg("text", { x: x + 5, y: y + 14, class: style }, clipped(text, width - 7));
  }

  /** A box that says all about itself when it is pointed at, clicked or reached with the arrow keys. */
  box(place, shade, { from, to }, detail) {
    const [start, end] = [from, Math.min(to, this.end - 1)].map(tick => this.trace.ticks[tick][1]);
    const text = `${detail}, ${start === end ? `at ${start}` : `from ${start} to ${end}`}`;
    const box = svg("rect", { ...place, class: `bar ${shade}`, tabindex: -1, role: "img", "aria-label": text }, svg("title", {}, text));
    this.bars.push(box);
    this.parts.push(box);
  }

  bar(stretch, y, shade, label, detail, mayLast = true) {
    const x = this.x(stretch.from), width = this.x(stretch.to) - x;
    this.box({ x, y, width, height: LANE - 1, rx: 3 }, shade, mayLast ? stretch : { ...stretch, to: stretch.from }, detail);
    this.parts.push(this.label(x, y, width, label));
  }

  band(name, detail, draw) {
    const top = this.y, lines = Math.ceil((name.length * 7.6) / (LABELS - 12));
    this.parts.push(svg("line", { x1: 0, x2: this.width, y1: top, y2: top }));
    this.y += 3;
    draw();
    this.y = Math.max(this.y, top + LANE + 3, top + lines * 16 + 4) + 2;
    this.names.push(html("div", { style: `height: ${this.y - top}px`, title: detail }, html("span", {}, name)));
  }

  /** A lane for a track of texts, if any of them is worth showing. */
  lane(agent, track, shade, label) {
    const shown = stretches(track, this.end).filter(({ value }) => label(value));
    shown.forEach(stretch => this.bar(stretch, this.y, shade, label(stretch.value), `${agent}: ${label(stretch.value)}`));
    if (shown.length) this.y += LANE;
  }

  tasks(agent, tasks) {
    const freeFrom = [];
    for (const { name, resources, states } of tasks) {
      const [last, [, hasEnded]] = states.at(-1);
      let lane = freeFrom.findIndex(tick => tick <= states[0][0]);
      if (lane < 0) lane = freeFrom.length;
      freeFrom[lane] = hasEnded ? last + 1 : this.end;
      for (const stretch of stretches(states, freeFrom[lane])) {
        const [state, isOver] = stretch.value, both = `${name} ${state}`;
        const fits = clipped(both, (stretch.to - stretch.from) * this.tick - 7) === both;
        this.bar(stretch, this.y + lane * LANE, SHADES[state] ?? "lost", fits ? both : name, `${both} on ${agent} with ${resources}`, !isOver);
      }
    }
    this.y += freeFrom.length * LANE;
  }

  agent(agent, index) {
    this.band(agent.name, agent.total, () => {
      this.lane(agent.name, agent.presence, "away", presence => presence !== "up" && `agent ${presence}`);
      this.tasks(agent.name, this.trace.tasks.filter(task => task.agent === index));
      this.lane(agent.name, agent.reserved, "reserved", held => held && `reserved ${held}`);
      this.lane(agent.name, agent.volumes, "volume", held => held && `volume ${held}`);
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
        this.box({ x: x1, y: Math.min(y, top + QUEUE - 2), width: x2 - x1, height: Math.max(2, top + QUEUE - y) }, "reserved", { from, to }, `queue ${name} ${title}`);
        for (const [style, share] of Object.entries({ guaranteed, most })) {
          if (share !== null) this.parts.push(svg("line", { x1, x2, y1: level(share), y2: level(share), class: style }));
        }
        const isLow = guaranteed !== null && guaranteed < 0.4 * full;
        const shown = clipped(label, x2 - x1 - 7) === label ? label : percent(used);
        if (resources) this.parts.push(this.label(x1, isLow ? top : top + QUEUE - LANE + 1, x2 - x1, shown));
      }
      this.y = top + QUEUE;
    });
  }

  /** The steps and the virtual time for the top, and a column to go behind each step. */
  axis(showStep) {
    const { ticks } = this.trace, columns = [], labels = [];
    const changes = part => ticks.map((tick, at) => [at, tick[part]]).filter(([at, it]) => at === 0 || ticks[at - 1][part] !== it);
    for (const { from, to, value } of stretches(changes(0), this.end)) {
      const step = this.steps[value], x = this.x(from), width = this.x(to) - x, number = step ? value + 1 : 0;
      const style = step?.outcome === "failed" ? "column wrong" : "column";
      const column = svg("rect", { x, width, height: this.y, class: style }, svg("title", {}, step?.text ?? "registration"));
      column.onclick = () => showStep(number);
      columns.push(column, svg("line", { x1: x, x2: x, y2: this.y }));
      // A long step is named again and again, so that some label is always in view.
      for (let at = from; at < to; at += 8) {
        const room = (to - at) * this.tick;
        labels.push(this.label(this.x(at), 0, room, !step ? "start" : room < 90 ? `${number}` : `${number} ${step.text.split(":")[0]}`));
      }
    }
    ticks.forEach(([, time], at) => labels.push(this.label(this.x(at), 17, this.tick, time, "dim")));
    return [columns, labels];
  }

  /** The arrow keys go to the next box in a row, or to the nearest in the row above or below. */
  onKey(event) {
    const place = box => ["x", "y"].map(name => +box.getAttribute(name));
    const [across, down] = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] }[event.key] ?? [];
    if (across === undefined) return;
    event.preventDefault();
    if (!this.bars.includes(event.target)) return this.bars[0]?.focus();
    if (across) return this.bars[this.bars.indexOf(event.target) + across]?.focus();
    const [x, y] = place(event.target), distance = box => Math.abs(place(box)[1] - y) * 1e6 + Math.abs(place(box)[0] - x);
    this.bars.filter(box => (place(box)[1] - y) * down > 0).sort((a, b) => distance(a) - distance(b))[0]?.focus();
  }

  draw(showStep) {
    const queues = Object.entries(this.trace.queues), leftOut = this.trace.left_out;
    this.trace.agents.forEach((agent, index) => this.agent(agent, index));
    queues.forEach(([name, track]) => this.queue(name, track));
    const [columns, labels] = this.axis(showStep), hint = "Point at a box, or use the arrow keys in the picture, to read all about it.";
    const picture = html("div", { class: "picture", tabindex: 0, role: "group", "aria-label": `Tasks, reservations and queues over the steps. ${hint}` },
      html("div", { class: "corner dim" }, "step", html("br", {}), "virtual time"),
      svg("svg", { class: "axis", width: this.width, height: AXIS, "aria-hidden": true }, labels),
      html("div", { class: "names" }, this.names),
      svg("svg", { width: this.width, height: this.y }, columns, this.parts));
    const detail = html("p", { class: "detail", role: "status" }, hint);
    const show = ({ target }) => target.matches(".bar") && (detail.textContent = target.getAttribute("aria-label"));
    ["focusin", "pointerover"].forEach(kind => picture.addEventListener(kind, show));
    picture.onkeydown = event => this.onKey(event);
    const legend = [...LEGEND, ...(queues.length ? QUEUE_LEGEND : [])].map(([style, text]) => html("span", {}, html("i", { class: style }), text));
    const cut = leftOut.length && html("b", {}, `Too large to draw in full: it leaves out ${leftOut.join(" and ")}.`);
    return [picture, detail, html("p", { class: "legend" }, legend, cut)];
  }
}
