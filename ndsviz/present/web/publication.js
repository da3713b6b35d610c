// For the report, a notebook's result and the site: packed text, the charts of sections, and white paper.
function ndsvizUnpack(packed) {
  const text = atob(packed), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function ndsvizFigures(parent, image = "png") {
  for (const figure of parent.querySelectorAll(".figure")) {
    ndsvizScreen(figure.appendChild(document.createElement("div")))({...JSON.parse(figure.firstElementChild.text), image});
  }
}

for (const moment of ["beforeprint", "afterprint"]) addEventListener(moment, () => {
  const printing = document.documentElement.classList.toggle("paper", moment === "beforeprint");
  for (const fold of document.querySelectorAll("details")) {
    [fold.open, fold.wasOpen] = printing ? [true, fold.open] : [fold.wasOpen];
  }
  dispatchEvent(new Event("ndsviz-restyled"));
});
