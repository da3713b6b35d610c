// Sliders, and the sentences and charts that follow them. Python makes a frame for each position of the sliders;
// this only looks one up and draws it. Text goes in as text, never as HTML. Charts wait until Plotly has loaded.
function ndsvizScreen(root) {
  const store = (window.ndsvizFrames ??= new Map());
  const make = (tag, parent, properties = {}) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  // The last move of each slider, numbered. It shows only until the server has taken it in: then the spec rules.
  const moves = (window.ndsvizMoves ??= new Map());
  let spec, send, shape, sliders, slots, dragging = false, unsent = false, timer;

  function valueOf({name, value}) {
    const move = moves.get(name);
    return move?.number > (spec.confirmed ?? 0) ? move.value : value;
  }

  function frame(moved = {}) {
    const key = spec.sliders.map(each => moved[each.name] ?? valueOf(each)).join("|");
    return spec.frames?.[key] ?? store.get(`${spec.context}|${key}`) ?? {};
  }

  function propose(values) {
    for (const [name, value] of Object.entries(values)) moves.set(name, {value, number: window.ndsvizMoved = (window.ndsvizMoved ?? 0) + 1});
    unsent = true;
    spec.sliders.forEach(place);
    draw();
  }

  function commit() {
    clearTimeout(timer);
    if (unsent) send?.();
    unsent = false;
  }

  function build() {
    root.querySelectorAll(".js-plotly-plot").forEach(each => window.Plotly.purge(each));
    root.replaceChildren();
    root.className = `ndsviz ${spec.layout}`;
    sliders = {};
    slots = {};
    let charts;
    for (const {name, kind, height} of spec.slots) {
      if (kind === "sliders") {
        const row = make("div", root, {className: "sliders"});
        for (const slider of spec.sliders) sliders[slider.name] = buildSlider(slider.name, row);
      } else if (kind === "chart") {
        const box = make("div", charts ??= make("div", root, {className: "charts"}), {className: `chart st-key-${name}`, role: "figure"});
        if (height) box.style.height = `${height / 16}rem`;
        new ResizeObserver(() => { if (box.size !== sizeOf(box)) { box.shown = null; draw(); } }).observe(slots[name] = box);
      } else {
        slots[name] = make(kind === "answer" ? "h3" : "div", root, {className: `${kind} slot-${name}`});
        if (kind === "answer") slots[name].ariaLive = "polite";
      }
    }
  }

  function buildSlider(name, row) {
    const box = make("div", row, {className: `slider st-key-${name}`});
    const words = make("div", box);
    const [title, value] = [make("span", words), make("b", words, {ariaHidden: true})];
    const input = make("input", box, {type: "range", min: 0, step: 1});
    const marks = make("div", box, {className: "marks", ariaHidden: true});
    let touch = null;  // a finger that may yet turn out to be scrolling the page

    function moveTo(at) {
      propose({[name]: input.stops[at][0]});
      clearTimeout(timer);
      // A missing frame is asked for without waiting for the release.
      if (!dragging || (spec.context && !frame().complete)) timer = setTimeout(commit, 150);
    }
    input.oninput = () => {
      if (!touch) return moveTo(input.value);
      touch.at = input.value;
      spec.sliders.forEach(place);
    };
    input.onpointerdown = ({pointerType, x, y}) => { [dragging, touch] = [true, pointerType === "touch" ? {x, y} : null]; };
    input.onpointermove = ({x, y}) => { if (touch && Math.abs(x - touch.x) > Math.max(8, Math.abs(y - touch.y))) touch = null; };
    input.onpointerup = () => { if (touch?.at) moveTo(touch.at); touch = null; release(); };
    for (const end of ["touchend", "touchcancel"]) input.addEventListener(end, () => { touch = null; });
    // A slider that is let go where it started has no change event.
    const release = input.onpointercancel = input.onblur = input.onchange = () => { dragging = false; commit(); };
    return {box, title, value, input, marks};
  }

  function markReady({name, disabled}) {
    const {input, marks} = sliders[name];
    const ready = spec.context && !disabled ? input.stops.map(([stop]) => Boolean(frame({[name]: stop}).complete)) : [];
    if (marks.shown === `${ready}`) return;
    marks.shown = `${ready}`;
    marks.replaceChildren();
    for (const each of ready) make("i", marks, {className: each ? "ready" : ""});
  }

  function place(slider) {
    const {box, title, value, input} = sliders[slider.name];
    if (!dragging && (!input.stops || slider.stops.some(([each]) => each === valueOf(slider)))) input.stops = slider.stops;
    const at = input.stops.findIndex(([each]) => each === valueOf(slider));
    const [, words, help] = input.stops[at] ?? [];
    Object.assign(input, {max: input.stops.length - 1, value: at, disabled: slider.disabled, ariaLabel: slider.label});
    input.ariaValueText = value.textContent = words;
    input.style.setProperty("--filled", at / Math.max(input.stops.length - 1, 1));
    title.textContent = slider.label;
    box.title = input.ariaDescription = [slider.help, help].filter(Boolean).join(" ");
  }

  const sizeOf = box => `${box.clientWidth} ${box.clientHeight}`;
  const drawers = {
    answer: (box, text) => { box.textContent = text; },
    text: (box, text) => { box.textContent = text; },
    note: (box, text) => { box.textContent = text; },
    remark(box, {text, more, tone, action}) {
      box.replaceChildren();
      box.dataset.tone = tone;
      const words = make("span", box, {textContent: text});
      if (more) make("i", words, {textContent: ` ${more}`});
      if (action?.values) make("button", box, {textContent: action.label, onclick() { propose(action.values); commit(); }});
      else if (action) make("em", box, {textContent: action.label});
    },
    bar(box, {parts, note}) {
      box.replaceChildren();
      const [bar, key] = [make("div", box, {ariaHidden: true}), make("p", box)];
      for (const {label, size, colour} of parts) {
        make("i", bar).style.cssText = `flex-grow: ${size}; background: ${colour}`;
        make("span", key, {textContent: label}).style.setProperty("--colour", colour);
      }
      make("em", key, {textContent: note});
    },
    chart(box, {data, layout}) {
      const style = getComputedStyle(root), scale = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
      const paper = style.getPropertyValue("--st-background-color").trim() || "#fff", size = 13 * scale;
      const titled = {title: {font: {size}}};
      for (const side in layout.margin) layout.margin[side] *= scale;
      for (const note of layout.annotations ?? []) for (const shift of ["xshift", "yshift"]) note[shift] &&= note[shift] * scale;
      Object.assign(layout, {
        width: box.clientWidth, height: box.clientHeight, paper_bgcolor: paper, plot_bgcolor: paper,
        font: {size, color: style.color, family: style.fontFamily},
        template: {layout: {hovermode: "closest", hoverlabel: {namelength: -1}, xaxis: titled, yaxis: titled}},
        dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",  // so that a swipe scrolls the page
      });
      box.size = sizeOf(box);
      box.ariaLabel = layout.meta.alt;
      const image = {format: spec.image, filename: "ndsviz", scale: 2};
      window.Plotly.react(box, data, layout, {displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], toImageButtonOptions: image});
    },
  };

  function draw() {
    const now = frame();
    spec.sliders.forEach(markReady);
    root.classList.toggle("problem", Boolean(now.problem));
    if (!now.complete) root.dispatchEvent(new CustomEvent("ndsviz-missing", {detail: spec.sliders.map(valueOf)}));
    for (const {name, kind} of spec.slots) {
      const box = slots[name];
      if (!box) continue;
      const waiting = !(name in now) && !now.complete;
      const content = now[name] ?? (kind === "answer" ? (waiting ? "Fitting…" : "") : null);
      const text = JSON.stringify(content);
      // So that no slider jumps.
      if (kind !== "chart" && box.shown && (content === null || dragging) && text !== box.shown) box.style.minHeight = `${box.offsetHeight}px`;
      box.classList.toggle("waiting", waiting);
      box.classList.toggle("empty", content === null);
      box.ariaBusy = waiting;
      if (content === null && kind !== "chart") box.replaceChildren();
      if (content === null) box.ariaLabel = box.shown = null;
      else if (text !== box.shown && (kind !== "chart" || (window.Plotly && box.clientWidth))) drawers[kind](box, JSON.parse(box.shown = text));
    }
  }

  const redraw = () => { Object.values(slots).forEach(box => { box.shown = null; }); draw(); };
  const leaving = new AbortController();
  for (const [event, answer] of [["ndsviz-frames", draw], ["ndsviz-restyled", redraw]]) {
    addEventListener(event, () => root.isConnected ? answer() : leaving.abort(), {signal: leaving.signal});
  }
  root.ontransitionend = event => event.target === root && redraw();  // the theme has changed

  return (next, sender) => {
    const restyled = spec && spec.image !== next.image;
    [spec, send] = [next, sender];
    const now = JSON.stringify([spec.layout, spec.slots, spec.sliders.map(each => each.name)]);
    if (now !== shape) build(shape = now);
    spec.sliders.forEach(place);
    restyled ? redraw() : draw();
  };
}
