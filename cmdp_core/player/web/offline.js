// Starts a self-contained page. Its data may have `charts`, a `helm`, a `survey` of a world, the
// `variants` of a run, and the `algorithms`.

import { fromBase64 } from "./buffer.js";
import { element } from "./dom.js";
import { startExhibit } from "./exhibit.js";
import { ChartGrid } from "./grid.js";
import { Helm } from "./helm.js";
import { Player } from "./player.js";
import { Survey } from "./survey.js";

async function inflate(id) {
  const stream = new Blob([fromBase64(document.getElementById(id).textContent)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).text();
}

function slider({ label, options, start }, onInput) {
  const input = element("input", {
    type: "range",
    min: 0,
    max: options.length - 1,
    value: start,
    "aria-label": label,
  });
  const shown = element("b", {}, options[start]);
  input.oninput = () => {
    shown.textContent = options[input.value];
    input.setAttribute("aria-valuetext", shown.textContent);
    onInput();
  };
  return { input, root: element("label", {}, label, input, shown) };
}

function startPlayer({ variants, sliders, context, look, hide = false, view }) {
  const player = new Player();
  const grid = new ChartGrid();
  const home = document.getElementById("player");
  const fills = home.parentNode === document.body && (parent !== window || view === "embed");
  document.body.classList.toggle("cl-filled", fills);
  const hidden = element("input", { type: "checkbox", checked: hide });
  const credit = element("p", { className: "cl-credit" });
  const update = () => {
    const { runs, replies, charts } = variants[inputs.map(({ input }) => input.value).join()];
    player.load(runs);
    player.configure({
      mode: view === "present" ? view : "offline",
      fills,
      start: { token: 1, episode: null, context, look },
      hideTruth: hidden.checked,
    });
    for (const ofEachRun of replies) {
      ofEachRun.forEach((reply, side) => player.buffers[side].add(reply));
    }
    credit.textContent = runs.map((run) => run.credit).join(". Against ");
    player.set({});
    if (charts) grid.show(charts, [1, 1, 1]);
    grid.root.hidden = !charts;
    player.root.style.height = charts ? "880px" : "";
  };
  const inputs = sliders.map((one) => slider(one, update));
  hidden.onchange = update;
  const settings = [
    ...inputs.map(({ root }) => root),
    element("label", {}, hidden, "Hide the truth"),
  ];
  player.root.prepend(element("div", { className: "cl-bar cl-settings" }, ...settings), grid.root);
  home.append(player.root, credit);
  // A lesson keeps its player folded away until the prediction is made.
  player.root.closest("details")?.addEventListener("toggle", () => player.restart());
  update();
}

const content = JSON.parse(await inflate("data"));
if (content.charts) {
  document.head.append(element("script", { textContent: await inflate("plotly") }));
}
if (content.variants) startPlayer(content);
if (content.algorithms) startExhibit(document.getElementById("algorithms"), content.algorithms);
if (content.helm) document.getElementById("helm").append(new Helm(content.helm).root);
if (content.survey) {
  const survey = new Survey();
  document.getElementById("survey").append(survey.root);
  survey.show(content.survey);
}
if (content.charts) {
  const grid = new ChartGrid();
  document.getElementById("charts").append(grid.root);
  grid.show(content.charts, content.columns ?? [1], content.credit);
}
