// What the player holds, saves and puts into links.
import assert from "node:assert/strict";
import test from "node:test";

import { Player } from "../../cmdp_core/player/web/player.js";
import { sameEpisode, countBelow, RunBuffer, unpack } from "../../cmdp_core/player/web/buffer.js";
import { csvOf, figureRows } from "../../cmdp_core/player/web/csv.js";
import { readLook, writeLook } from "../../cmdp_core/player/web/look.js";
import { dwell, SLOW } from "../../cmdp_core/player/web/pace.js";
import { bonusPlot } from "../../cmdp_core/player/web/bonus.js";
import { REGRET_VIEWS, regretPlot } from "../../cmdp_core/player/web/regret.js";
import {
  apart,
  escaped,
  shortNumber,
  unescaped,
  wrapped,
} from "../../cmdp_core/player/web/words.js";

const pack = (values) => ({
  shape: [values.length],
  data: Buffer.from(new Float32Array(values).buffer).toString("base64"),
});
const kind = { context: -1, tables: false };

function reply(first, series, frames = []) {
  const packed = Object.fromEntries(
    Object.entries(series).map(([name, values]) => [name, pack(values)]),
  );
  return {
    kind,
    frames: frames.map((episode) => ({ episode })),
    curves: { first, series: packed },
  };
}

test("arrays arrive as they were packed", () => {
  assert.deepEqual([...unpack(pack([1.5, NaN, -2]))], [1.5, NaN, -2]);
  assert.deepEqual(
    [0, 1, 2, 9].map((value) => countBelow([1, 2, 2, 5], value)),
    [0, 0, 1, 4],
  );
});

test("a reply that comes twice, or too early, changes no curve", () => {
  const buffer = new RunBuffer({ schedule: [1, 2, 4] });
  buffer.add(reply(0, { episode: [1, 2], y: [5, 6] }, [1, 2]));
  buffer.add(reply(1, { episode: [2, 4], y: [6, 8] }));
  buffer.add(reply(7, { episode: [9], y: [9] }));
  assert.deepEqual(buffer.curve("y", 4), { x: [1, 2, 4], y: [5, 6, 8] });
  assert.deepEqual(buffer.curve("y", 3, 7), { x: [1, 2, 3], y: [5, 6, 7] });
  assert.equal(buffer.nearest(kind, 3).episode, 2);
});

test("a race is shown at an episode that both runs have", () => {
  const [ahead, behind] = [0, 1].map(() => new RunBuffer({ schedule: [1, 2, 4, 8] }));
  const shown = (episode) =>
    sameEpisode([ahead, behind], kind, episode).map((frame) => frame.episode);
  ahead.add(reply(0, {}, [1, 2, 8]));
  assert.deepEqual(shown(8), []);
  behind.add(reply(0, {}, [1, 2, 4]));
  assert.deepEqual(shown(8), [2, 2]);
  behind.add(reply(0, {}, [8]));
  assert.deepEqual(shown(8), [8, 8]);
});

test("a baseline's huge regret does not flatten the learner's curve", () => {
  const baselines = [{ name: "greedy", title: "Greedy" }];
  const buffer = new RunBuffer({
    schedule: [1, 2],
    episodes: 2,
    title: "UC³RL",
    baselines,
    causes: [],
  });
  buffer.add(
    reply(0, { episode: [1, 2], "greedy.cumulative": [400, 900], "learner.cumulative": [2, 3] }),
  );
  const frames = [{ episode: 2, curveEnds: {} }];
  const { y, legend } = regretPlot(REGRET_VIEWS[""], {
    buffers: [buffer],
    frames,
    look: readLook(),
  });
  assert.equal(y.range[1], 4);
  assert.deepEqual(
    legend.map(({ text, value }) => `${text} ${value}`),
    ["UC³RL 3", "Greedy 900↑"],
  );
});

test("the slope of a noisy bonus tells 1/n from 1/√n, and only its own law is marked", () => {
  for (const [decayExponent, law] of Object.entries({ 1: "1/n", 0.5: "1/√n" })) {
    const episode = Array.from({ length: 1000 }, (_, at) => at + 1);
    const bonus = episode.map((n) => (n % 2 ? 1.6 : 0.4) / n ** decayExponent);
    const buffer = new RunBuffer({
      schedule: [],
      episodes: 1000,
      decayExponent: Number(decayExponent),
    });
    buffer.add(
      reply(0, { episode, dynamics_bonus_mean: bonus, reward_bonus_mean: bonus.map(() => 0) }),
    );
    const frames = [{ episode: 1000, curveEnds: {} }];
    const { slope, laws, legend } = bonusPlot({ buffers: [buffer], frames, look: readLook() }, 0);
    assert.ok(Math.abs(slope + Number(decayExponent)) < 0.03);
    assert.deepEqual(
      laws.filter(({ expected }) => expected).map(({ text }) => text),
      [law],
    );
    assert.deepEqual(
      legend.map(({ text }) => text),
      ["dynamics"],
    );
  }
});

test("a CSV file has the data, not the floor that was drawn", () => {
  const layout = { xaxis: { title: { text: "Episodes" } }, yaxis: { title: { text: "Regret" } } };
  const data = [
    { name: "low", x: [1], y: [0.05], meta: { values: [0] } },
    { name: "walk", x: [1], y: [2.25], meta: { table: { columns: ["state"], rows: [["bank"]] } } },
  ];
  assert.deepEqual(figureRows({ data, layout }), [
    { series: "low", Episodes: 1, Regret: 0 },
    { series: "walk", state: "bank" },
  ]);
});

test("a label in a CSV file stays text", () => {
  const text = csvOf(
    [
      { state: "=1+1", value: -2 },
      { state: 'a,"b"', value: NaN },
    ],
    "seed = 3",
  );
  assert.equal(text, `state,value,settings\r\n'=1+1,-2,seed = 3\r\n"a,""b""",,\r\n`);
  assert.equal(csvOf([{ state: " =2+2" }]), "state\r\n' =2+2\r\n");
  assert.equal(unescaped(escaped("<b>$a$ &lt;")), "<b>$a$ &lt;");
});

test("a look travels in a link, without its defaults", () => {
  assert.equal(
    writeLook(readLook("table-nonsense-step3-counts-regret-action0")),
    "regret-counts-step3",
  );
  assert.equal(writeLook(readLook()), "");
});

test("playback starts slowly, and reaches 30 frames a second", () => {
  assert.ok(dwell(0, 420, 1, true) > 1000);
  assert.equal(dwell(100, 420, 1, true), 1000 / 30);
  assert.equal(dwell(0, 420, 2, false), 1000 / 60);
  assert.equal(dwell(300, 420, SLOW, false), 1500);
});

test("numbers get the digits that tell them apart", () => {
  assert.deepEqual(apart([5.1812, 5.1809, 1]), ["5.1812", "5.1809", "1.0000"]);
  assert.deepEqual(apart([2, 2]), ["2.00", "2.00"]);
  assert.deepEqual([1234.5, 0.12345, 0.00002].map(shortNumber), ["1,235", "0.123", "2e-5"]);
  assert.deepEqual(wrapped("one two three", 8), ["one two", "three"]);
});

test("what a viewer chose holds until another link is opened", () => {
  const player = {
    runs: [{ episodes: 9 }],
    root: { dataset: {}, classList: { toggle() {} } },
    context: 4,
    playing: false,
    episode: 7,
  };
  const start = { episode: null, context: -1, look: "" };
  player.options = { start: { ...start, token: "first" } };
  Player.prototype.configure.call(player, { start: { ...start, token: "first" } }, true);
  assert.deepEqual([player.context, player.playing, player.episode], [4, false, 7]);
  Player.prototype.configure.call(player, { start: { ...start, token: "a new link" } }, false);
  assert.deepEqual([player.context, player.playing, player.episode], [-1, true, 1]);
});
