// Starts a self-contained page. Its data may have `charts`, a `helm`, a `survey` of a world, the
// `variants` of a run, and the `algorithms`. A lesson's other variants are scripts in a `folder`.

import { fromBase64 } from "./buffer.js";
import { element } from "./dom.js";
import { startExhibit } from "./exhibit.js";
import { ChartGrid } from "./grid.js";
import { Helm } from "./helm.js";
import { Player } from "./player.js";
import { Survey } from "./survey.js";

async function inflate(packed) {
  const stream = new Blob([fromBase64(packed)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).text();
}

const embedded = (id) => inflate(document.getElementById(id).textContent);

// Returns the data of one of `pages.data_script`'s files, or null if that cannot be loaded.
async function loadData(src) {
  const script = element("script", { src });
  await new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  });
  script.remove();
  return script.packed ? JSON.parse(await inflate(script.packed)) : null;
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

function startPlayer({ variants, folder, sliders, context, look, hide = false, view }) {
  const player = new Player();
  const grid = new ChartGrid();
  const home = document.getElementById("player");
  const fills = home.parentNode === document.body && (parent !== window || view === "embed");
  document.body.classList.toggle("cl-filled", fills);
  const hidden = element("input", { type: "checkbox", checked: hide });
  const credit = element("p", { className: "cl-credit" });
  const missing = element("b", { role: "alert" });
  const chosen = () => inputs.map(({ input }) => input.value).join("-");
  const update = async () => {
    const name = chosen();
    const file = `${folder}/${name}.js`;
    const variant = variants[name] ?? (await loadData(file));
    if (name !== chosen()) return; // a slider has moved on meanwhile
    missing.textContent = variant ? "" : `Cannot load ${file}, so the run below has not changed.`;
    if (variant) show(variant);
  };
  const show = ({ runs, replies, charts }) => {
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
    missing,
  ];
  player.root.prepend(element("div", { className: "cl-bar cl-settings" }, ...settings), grid.root);
  home.append(player.root, credit);
  // A lesson keeps its player folded away until the prediction is made.
  player.root.closest("details")?.addEventListener("toggle", () => player.restart());
  update();
}

const content = JSON.parse(await embedded("data"));
if (content.charts) {
  document.head.append(element("script", { textContent: await embedded("plotly") }));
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
