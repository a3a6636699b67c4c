// Mounts the player, charts, a world or a box in Streamlit. It is called with every new `data`.

import { element } from "../../cmdp_core/player/web/dom.js";
import { ChartGrid } from "../../cmdp_core/player/web/grid.js";
import { Helm } from "../../cmdp_core/player/web/helm.js";
import { Player } from "../../cmdp_core/player/web/player.js";
import { Survey } from "../../cmdp_core/player/web/survey.js";
import { mountAlgorithms } from "./algorithms.js";
import "./history.js";
import { afterReconnecting } from "./reconnect.js";

const SOON = 300; // milliseconds
const UNANSWERED = 1500;

function loadPlotly(url) {
  // Streamlit's own charts are never used, so `window.Plotly` is always this one.
  return (window.cmdpPlotly ??= new Promise((resolve, reject) => {
    const onerror = () => {
      delete window.cmdpPlotly;
      reject(new Error("The charts could not be loaded. Reload the page."));
    };
    document.head.append(element("script", { src: url, onload: resolve, onerror }));
  }));
}

function newPlayer() {
  const player = new Player();
  player.mustWait = window.cmdpHistory.leaving;
  const setters = "[data-testid=stSlider], [data-testid=stButtonGroup]";
  const touched = ({ target, key }) =>
    (!key || key.startsWith("Arrow")) && target.closest?.(setters) && player.rest();
  for (const name of ["pointerup", "keydown"]) window.addEventListener(name, touched, true);
  return player;
}

/**
 * Players are kept outside the page, so that a run goes on where it was after a visit to another.
 */
function playerIn(slot) {
  return ((window.cmdpPlayers ??= {})[slot] ??= newPlayer());
}

/**
 * The server has no answer yet. Asking again collects it, and shows that somebody still wants it.
 */
function wait(player, words, setStateValue) {
  if (words) player.notify(words);
  const again = () => {
    if (!player.root.isConnected) return;
    player.retry = setTimeout(again, UNANSWERED);
    if (window.cmdpHistory.leaving()) return;
    Object.assign(player, { told: null, pending: null });
    if (player.outdated) setStateValue("ask", { again: performance.now() });
    else player.sync();
  };
  // With nothing to show or say, the server has only put the page's controls first.
  player.retry = setTimeout(again, words || player.runs.length ? SOON : 0);
}

function mountPlayer({ data, parentElement, setStateValue, setTriggerValue }) {
  const player = playerIn(data.slot);
  const returned = player.root.parentNode !== parentElement;
  if (returned) parentElement.append(player.root);
  if (returned || data.options.start.token !== player.options.start?.token) {
    window.cmdpHistory.arrive();
  }
  player.ask = (ask) => setStateValue("ask", ask);
  player.paint = (pattern) => setTriggerValue("clicked", { pattern });
  player.advise = (side, advice) => setTriggerValue("clicked", { side, advice });
  player.inspect = () => {
    window.cmdpHistory.leave();
    setTriggerValue("clicked", { episode: player.episode, context: player.context });
  };
  player.sendFilm = (film) => setTriggerValue("clicked", { film });
  const resumed = data.id === player.id;
  clearTimeout(player.retry);
  player.outdated = "waiting" in data && !resumed;
  player.root.classList.toggle("cl-outdated", player.outdated);
  if ("waiting" in data) return wait(player, data.waiting, setStateValue);
  if (data.runs) player.load(data.runs);
  if (data.id !== player.id) return; // overtaken; the next request sets it right
  player.configure(data.options, resumed);
  if (data.asked === null) Object.assign(player, { told: null, pending: null });
  player.receive(data);
}

/** The view that lives in an element. Those whose element has gone are destroyed. */
function viewIn(parentElement, make) {
  const views = (window.cmdpViews ??= new Set());
  for (const old of views) {
    if (!old.root.isConnected && old !== parentElement.view) {
      old.destroy();
      views.delete(old);
    }
  }
  if (!views.has(parentElement.view)) {
    parentElement.view = make((index) => parentElement.onClick?.(index));
    parentElement.append(parentElement.view.root);
    views.add(parentElement.view);
  }
  return parentElement.view;
}

function mountCharts({ data, parentElement }) {
  const grid = viewIn(parentElement, (onClick) => new ChartGrid(onClick, data.lazy));
  grid.root.classList.toggle("cl-clickable", data.clickable);
  grid.show(data.charts, data.columns, data.credit);
}

/** Asks for the page's fragment again. */
function poll({ data, parentElement, setStateValue }) {
  const ask = () => {
    if (!parentElement.isConnected) return;
    const leaving = window.cmdpHistory.leaving();
    parentElement.timer = setTimeout(ask, leaving ? SOON : UNANSWERED);
    if (!leaving) setStateValue("ask", performance.now());
  };
  if (!parentElement.timer) window.cmdpHistory.arrive();
  clearTimeout(parentElement.timer);
  if (data.forCharts) loadPlotly(data.plotly).catch(() => {}); // the charts will report it
  if (data.poll) parentElement.timer = setTimeout(ask, 1000 * data.poll);
}

function mount(given) {
  const component = { ...given, data: JSON.parse(new TextDecoder().decode(given.data)) };
  const { data, parentElement, setTriggerValue } = component;
  const click = (index) => {
    window.cmdpHistory.leave();
    setTriggerValue("clicked", index);
  };
  parentElement.onClick = data.clickable ? click : null;
  if ("poll" in data) poll(component);
  else if (data.film) playerIn(data.film).film.deliver?.(data);
  else if (data.share) parentElement.append(playerIn(data.share).controls.share);
  else if (data.slot) mountPlayer(component);
  else if (data.trace || data.models) mountAlgorithms(component, viewIn);
  else if (data.helm) viewIn(parentElement, () => new Helm(data.helm));
  else if (data.survey) viewIn(parentElement, (onClick) => new Survey(onClick)).show(data.survey);
  else {
    loadPlotly(data.plotly).then(
      () => data.charts && mountCharts(component),
      (error) => (parentElement.textContent = error.message),
    );
  }
}

export default function ({ setTriggerValue }) {
  afterReconnecting(() => setTriggerValue("rerun", true));
  window.cmdpMount ??= mount;
  window.cmdpEarly?.splice(0).forEach(mount);
}
