// Mounts the player, or still charts, in Streamlit. It is called again with every new `data`.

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

function mountPlayer({ data, parentElement, setStateValue }) {
  // Kept outside the page, so that a run goes on where it was after a visit to another page.
  const player = ((window.cmdpPlayers ??= {})[data.slot] ??= new Player());
  if (player.root.parentNode !== parentElement) parentElement.append(player.root);
  player.ask = (ask) => setStateValue("ask", ask);
  const resumed = data.id === player.run?.id;
  if (data.run) player.load(data.run);
  if (data.id !== player.run?.id) return; // overtaken; the next request sets it right
  player.configure(data.options, resumed);
  if (data.reply.id === null) Object.assign(player, { told: null, pending: null });
  player.receive(data.reply);
}

function mountCharts({ data, parentElement, setTriggerValue }) {
  const grids = (window.cmdpGrids ??= new Set());
  for (const old of grids) {
    if (!old.root.isConnected && old !== parentElement.grid) {
      old.destroy();
      grids.delete(old);
    }
  }
  if (!grids.has(parentElement.grid)) {
    parentElement.grid = new ChartGrid((index) => parentElement.onClick?.(index));
    parentElement.append(parentElement.grid.root);
    grids.add(parentElement.grid);
  }
  parentElement.onClick = data.clickable ? (index) => setTriggerValue("clicked", index) : null;
  parentElement.grid.root.classList.toggle("cl-clickable", data.clickable);
  parentElement.grid.show(data.charts, data.columns);
}

export default function (given) {
  const component = { ...given, data: JSON.parse(new TextDecoder().decode(given.data)) };
  const { data, parentElement } = component;
  loadPlotly(data.plotly).then(
    () => data.charts ? mountCharts(component) : data.slot && mountPlayer(component),
    (error) => (parentElement.textContent = error.message),
  );
}
