// What a page needs of the browser besides its screens: that no move, text or file is lost, and that Back goes back.
export default ({data, setStateValue}) => {
  const page = (window.ndsvizPage ??= start());
  const moves = (window.ndsvizMoves ??= new Map());
  if (page.visit !== data.visit) {  // a new session has not heard of the moves that the last one took in
    for (const [name, {number}] of moves) if (number <= page.confirmed) moves.delete(name);
    page.retypedKeys.clear();
  }
  const elsewhere = page.visit !== data.visit || page.name !== data.page;
  Object.assign(page, {visit: data.visit, name: data.page, confirmed: data.confirmed});

  const waiting = () => [...moves].filter(([, {number}]) => number > page.confirmed)
    .map(([name, {number, value}]) => [number, name, value]).sort(([a], [b]) => a - b);
  // As state, and not as an event, the moves come again with every later request, so none is lost.
  page.send = () => setStateValue("sent", {
    visit: page.visit, moves: waiting(), missed: page.missed, retyped: [...page.retypedKeys], time: Date.now(),
  });
  if (elsewhere && waiting().length) page.send();

  // A run that follows a download's at once can take the file off the page before it is saved. It is then sent again.
  const files = (window.ndsvizFiles ??= new Set());
  if (data.file) setTimeout(() => {
    if (files.has(data.file)) return;
    files.add(page.missed = data.file);
    page.send();
  }, 500);
};

// Streamlit reports no change when a text box is retyped with the same text, so this sends the key of that widget.
function trackRetypedInputs(page) {
  const originalTexts = new WeakMap();
  addEventListener("beforeinput", ({target}) => {
    if (target.matches(".st-key-stakes input") && !originalTexts.has(target)) originalTexts.set(target, target.value);
  });
  function reportIfRetyped(input) {
    const originalText = originalTexts.get(input);
    originalTexts.delete(input);
    if (originalText === undefined || originalText !== input.value) return;
    const keyClass = [...input.closest("[class*=st-key-]").classList].find(name => name.startsWith("st-key-"));
    page.retypedKeys.add(keyClass.slice("st-key-".length));
    page.send();
  }
  addEventListener("focusout", ({target}) => reportIfRetyped(target));
  addEventListener("keyup", ({key, target}) => { if (key === "Enter") reportIfRetyped(target); });
}

function start() {
  const page = {retypedKeys: new Set()};
  trackRetypedInputs(page);
  // Streamlit's menu first goes to the page without its link, and a link may be spelled again as it opens.
  // Either would be a step in the history at which Back seems to do nothing.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const next = new URL(address, location), elsewhere = next.pathname !== location.pathname;
    if (elsewhere) next.search ||= location.search;
    if (elsewhere || `${next.searchParams}` !== `${new URL(location).searchParams}`) push(state, title, next);
  };
  // A box sends its text as it loses the focus. A tap on a link would leave the page before that has arrived.
  const app = document.querySelector(".stApp");
  let typedUntil = 0;
  addEventListener("input", ({target}) => { if (target.type === "text") typedUntil = Infinity; });
  addEventListener("focusout", () => { typedUntil = Math.min(typedUntil, Date.now() + 300); });
  addEventListener("click", async event => {
    const links = "a[data-testid$=NavLink]", link = event.target.closest(links);
    if (!link || event.ctrlKey || event.metaKey || Date.now() > typedUntil) return;
    event.preventDefault();
    event.stopPropagation();
    document.activeElement.blur();
    for (let tenths = 0; tenths < 3 || (tenths < 20 && app.dataset.testScriptState !== "notRunning"); tenths++) {
      await new Promise(done => setTimeout(done, 100));
    }
    typedUntil = 0;
    // The page may have drawn the link anew, and a click on the old one would reload it and end the session.
    [...document.querySelectorAll(links)].find(each => each.textContent === link.textContent)?.click();
  }, true);
  // A server that was restarted knows none of the widgets until the page has run again.
  new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && page.send())
    .observe(app, {attributeFilter: ["data-test-connection-state"]});
  return page;
}
