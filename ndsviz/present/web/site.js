// A page of the static site. Its link is its only state: this finds the frames that the link names, and loads them.
function ndsvizSite({page, variants, labels, assets, plotly}) {
  const store = (window.ndsvizFrames ??= new Map()), moves = (window.ndsvizMoves ??= new Map());
  const html = document.documentElement, one = selector => document.querySelector(selector);
  const root = one("#screen"), update = ndsvizScreen(root), asked = new Map();
  const free = ["presenter", "embed", "theme", "image", "guesses"];  // these need no frames
  const spelled = text => text.split(",").map(each => each.trim() && isFinite(each) ? `${+each}` : each.trim().toLowerCase()).join();
  const on = name => ["true", "1", "yes", "on"].includes(link.get(name)?.toLowerCase());
  let link = new URLSearchParams(location.search), variant, spec, timer, drawnBelow;

  function load(name) {
    return new Promise((loaded, failed) => {
      const script = Object.assign(document.createElement("script"), {src: `${assets}/${name}`, onerror: failed});
      script.onload = () => { loaded(script.packed); script.remove(); };
      document.head.append(script);
    });
  }

  function lost() {
    Object.assign(one("#ignored"), {hidden: false, textContent: `Some pictures could not be loaded. Reload the page, and keep it beside its folder “${assets}”.`});
  }

  // A run has the frames of all stops of the first slider, at one position of the others.
  function need(others) {
    const {context} = spec, run = [context, ...others].join("|");
    if (!asked.has(run)) asked.set(run, load(variant.runs[others.join("|")]).then(ndsvizUnpack).then(text => {
      for (const [first, frame] of Object.entries(JSON.parse(text))) store.set([context, first, ...others].join("|"), frame);
      dispatchEvent(new Event("ndsviz-frames"));
    }).catch(() => { asked.delete(run); lost(); }));
    return asked.get(run);
  }

  // Whatever one move of any slider can reach, the nearest first.
  async function loadAhead() {
    const mine = spec, sliders = spec.sliders.slice(1), now = sliders.map(each => each.value);
    const reachable = sliders.flatMap(({stops, value}, at) => stops.map(([stop], place) =>
      [Math.abs(place - stops.findIndex(([each]) => each === value)), now.with(at, stop)]));
    for (const [, others] of reachable.sort(([a], [b]) => a - b)) if (mine === spec) await need(others);
  }

  // The parameters of the link that a variant cannot follow, each with the reason.
  function unmet({fixed, spec: {sliders}}) {
    return [...link].flatMap(([name, text]) => {
      const stops = sliders.find(each => each.name === name)?.stops;
      if (!Object.hasOwn(labels, name)) return free.includes(name) ? [] : [[name, `There is no setting “${name}”.`]];
      if (stops ? stops.some(([stop]) => stop === spelled(text)) : spelled(fixed[name] ?? text) === spelled(text)) return [];
      const why = stops || name === "step" ? `has no stop ${text} here` : `is fixed at ${fixed[name] || "none"} on this page`;
      return [[name, `“${labels[name]}” ${why}.`]];
    });
  }

  // Of those that the link names, the nearest. Other data is further from it than any slider's position.
  function chosenVariant() {
    const named = variants.filter(each => Object.entries(each.link).every(([name, text]) => spelled(link.get(name) ?? "") === spelled(text)));
    const naming = Object.assign({}, ...named.map(each => each.link));
    const distance = each => unmet(each).reduce((sum, [name]) => sum + (name in naming ? 100 : 1), 0);
    return named.reduce((best, each) => distance(each) < distance(best) ? each : best);
  }

  function tellIgnored() {
    const ignored = unmet(variant), notice = one("#ignored");
    notice.hidden = !ignored.length;
    const onclick = () => choose(Object.fromEntries(ignored.map(([name]) => [name, null])));
    const words = ["Part of this link was ignored.", ...ignored.slice(0, 5).map(([, why]) => why)].join(" ");
    notice.replaceChildren(words, Object.assign(document.createElement("button"), {textContent: "Drop it from the link", onclick}));
  }

  function show() {
    variant = chosenVariant();
    const sliders = variant.spec.sliders.map(each => {
      const value = spelled(link.get(each.name) ?? "");
      return each.stops.some(([stop]) => stop === value) ? {...each, value} : each;
    });
    for (const name of ["presenter", "embed"]) html.classList.toggle(name, on(name));
    one("#large").media = on("presenter") ? "all" : "not all";
    html.dataset.theme = link.get("theme") ?? "";
    one("#presenter").ariaChecked = on("presenter");
    const image = link.get("image") === "svg" ? "svg" : "png";
    spec = {...variant.spec, sliders, image, context: `${variants.indexOf(variant)}`, confirmed: window.ndsvizMoved ?? 0};
    update(spec, takeMoves);

    tellIgnored();
    const leave = Object.assign(document.createElement("a"), {href: "?", textContent: "Leave the example"});
    one("#about").replaceChildren(...variant.title ? [`${variant.about} `, leave] : [variant.about]);
    one("#credit").textContent = variant.credit;
    for (const each of document.querySelectorAll("nav a")) each.search = link;
    if (page === "lesson") showStep();
    clearTimeout(timer);
    const mine = spec;
    need(sliders.slice(1).map(each => each.value)).then(() => { if (mine === spec) timer = setTimeout(afterwards, 200); });
  }

  // What can wait until the first screen has been drawn.
  function afterwards() {
    const below = one("#below"), content = store.get([spec.context, ...spec.sliders.map(each => each.value)].join("|"))?.below;
    if (content !== drawnBelow && !on("embed")) {
      const open = [...below.querySelectorAll("details")].map(each => each.open);
      below.querySelectorAll(".js-plotly-plot").forEach(each => window.Plotly.purge(each));
      below.innerHTML = drawnBelow = content ?? "";  // Python has escaped every text in it
      below.querySelectorAll("details").forEach((each, at) => { each.open = open[at]; });
      ndsvizFigures(below, spec.image);
    }
    drawing.then(loadAhead);
  }

  function choose(values) {
    const before = `${link}`;
    for (const [name, value] of Object.entries(values)) value === null ? link.delete(name) : link.set(name, value);
    // On a slide, Back belongs to the deck.
    if (`${link}` !== before) history[on("embed") ? "replaceState" : "pushState"](null, "", `?${link}`.replaceAll("%2C", ","));
    show();
  }

  function takeMoves() {
    choose(Object.fromEntries([...moves].filter(([, {number}]) => number > spec.confirmed).map(([name, {value}]) => [name, value])));
  }

  const guesses = () => (link.get("guesses") ?? "").split(",").filter(Boolean);

  function showStep() {
    for (const article of document.querySelectorAll("article")) {
      article.hidden = article.dataset.step !== variant.fixed.step;
      const answers = [...article.querySelectorAll("input")], feedback = article.querySelector(".feedback");
      for (const each of answers) each.checked = guesses().includes(each.value);
      const {feedback: lead, right} = answers.find(each => each.checked)?.dataset ?? {};
      feedback.dataset.right = right;
      feedback.replaceChildren(...lead ? [Object.assign(document.createElement("b"), {textContent: lead}), ` ${feedback.dataset.answer}`] : []);
    }
  }

  for (const article of document.querySelectorAll("article")) {
    const {step, reveal} = article.dataset;
    article.onchange = ({target}) => choose({guesses: [...guesses().filter(each => each.slice(0, -1) !== step), target.value], stop: reveal});
    for (const button of article.querySelectorAll("button")) button.onclick = () => {
      const next = one(`article[data-step="${button.value}"]`);
      choose({step: button.value, stop: next.querySelector(":checked") ? next.dataset.reveal : null});
      next.querySelector(button.className ? ".primary" : "button").focus();
    };
  }

  one("#presenter").onclick = () => choose({presenter: on("presenter") ? null : "true"});
  one("#theme").onclick = () => choose({theme: getComputedStyle(html).colorScheme === "dark" ? "light" : "dark"});
  addEventListener("popstate", () => { link = new URLSearchParams(location.search); show(); });
  root.addEventListener("ndsviz-missing", ({detail}) => need(detail.slice(1)));

  // A frame that has the focus takes the keys that turn slides. So a click hands the focus back to the deck, and
  // for one who came by Tab, the keys that no slider needs go to reveal.js.
  if (on("embed") && parent !== window) {
    addEventListener("pointerup", () => setTimeout(() => { document.activeElement.blur(); parent.focus(); }), true);
    addEventListener("keydown", event => {
      const arrows = event.target.type === "range" ? {} : {ArrowRight: "right", ArrowLeft: "left", ArrowDown: "down", ArrowUp: "up"};
      const method = {PageDown: "next", PageUp: "prev", " ": "next", ...arrows}[event.key];
      if (!method && event.key !== "Escape") return;
      event.preventDefault();
      parent.focus();
      if (method) parent.postMessage(JSON.stringify({method}), "*");
    });
  }

  show();
  // The sentence needs only the first run, so Plotly, which is fifty times as large, waits for that.
  const drawing = Promise.all(asked.values()).then(() => load(plotly)).then(() => dispatchEvent(new Event("ndsviz-frames")), lost);
}
