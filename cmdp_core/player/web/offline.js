// Starts a self-contained page. Its data is {charts} or, for a run, {run, replies, context, hide}.

async function inflate(id) {
  const packed = atob(document.getElementById(id).textContent);
  const stream = new Blob([Uint8Array.from(packed, (character) => character.charCodeAt(0))]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).text();
}

document.head.append(element("script", { textContent: await inflate("plotly") }));
const content = JSON.parse(await inflate("data"));
if (content.run) {
  const player = new Player();
  document.getElementById("player").append(player.root);
  player.load(content.run);
  const start = { token: 1, episode: null, context: content.context };
  const hide = element("input", { type: "checkbox", checked: content.hide });
  const configure = () => player.configure({ mode: "offline", start, hideTruth: hide.checked });
  hide.onchange = () => {
    configure();
    player.refresh();
    hide.blur(); // so that Space reaches the player
  };
  player.controls.pickers.append(element("label", {}, hide, "Hide the truth"));
  configure();
  for (const reply of content.replies) player.buffer.add(reply);
  player.refresh();
} else {
  const grid = new ChartGrid();
  document.getElementById("charts").append(grid.root);
  grid.show(content.charts, [1]);
}
