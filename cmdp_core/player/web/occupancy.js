// The Occupancy panel: where each learner's policy goes in one context, beside the optimal policy.
//
// The token follows one episode at a time. While it is under way, the panel holds that episode.

import { hiddenMarks, inset, sideBySide, titleMark } from "./arrange.js";
import { COLOURS } from "./colours.js";
import { prefersReducedMotion } from "./dom.js";
import { layerName, LAYERS, rewardsByPlace } from "./layers.js";
import { BAR_ROOM, colourBar, legendColumn, legendWidth } from "./legend.js";
import { PANELS, TABLE_VIEWS } from "./look.js";
import { PictureCard } from "./picture.js";
import { aspectOf, placeAt, sceneMarks } from "./scene.js";
import { arrangeTables, cellOfTable, tableMarks, tableRows } from "./table.js";
import { capital, shortNumber } from "./words.js";

const SLOW_TRAVEL = 1000; // milliseconds, from which there is time to follow several roll-ins
const ROOM_FOR_THREE = 25; // pictures, as a width in units of the type size

/** Which of an episode's trajectories is under way, when they take turns by their length. */
function underWay(trajectories, progress) {
  let at = 0;
  let done = progress * trajectories.reduce((sum, { actions }) => sum + actions.length, 0);
  while (at < trajectories.length - 1 && done > trajectories[at].actions.length) {
    done -= trajectories[at++].actions.length;
  }
  const trajectory = trajectories[at];
  return { trajectory, progress: trajectory ? done / trajectory.actions.length : 1 };
}

export class OccupancyPanel extends PictureCard {
  constructor() {
    super("occupancy", PANELS.occupancy);
    this.pictures = [];
    this.chosen = null;
    this.progress = 1;
  }

  load(runs) {
    const alike = JSON.stringify(runs[0].scene.spots) === JSON.stringify(this.scene?.spots);
    this.runs = runs;
    this.scene = runs[0].scene;
    this.frames = null;
    this.ready = false;
    if (!alike) this.chosen = null;
  }

  /**
   * `frames` has one for each run. `travel` is the token's time in milliseconds, or 0, and frames
   * that are `passing` are skipped until it has arrived. Learners that are `apart` each meet their
   * own context, and so have no optimal policy in common.
   */
  show(frames, now, { travel, passing }, { look, hideTruth, apart }) {
    const waiting = passing && this.frames && now < this.began + this.takes;
    const isNew = !waiting && frames[0] !== this.frames?.[0];
    if (!isNew && look === this.look && hideTruth === this.hideTruth) return;
    if (isNew) {
      const rollIns = Math.max(1, Math.min(3, frames[0].trajectories.length / 2));
      this.frames = frames;
      this.began = now;
      this.takes = travel * (travel > SLOW_TRAVEL ? rollIns : 1);
    }
    const name = layerName(this.runs[0], look);
    const layer = LAYERS[name].make(this.runs[0], look);
    this.layer = layer;
    this.look = look;
    this.hideTruth = hideTruth;
    this.asTables = TABLE_VIEWS.includes(name);
    this.moving = true;

    const [first] = this.frames;
    const picture = (frame, which, title) => ({ frame, which, title, ...layer.of(frame, which) });
    this.pictures = this.frames.map((frame, side) => ({
      ...picture(frame, 0, this.runs[side].title),
      side,
    }));
    if (!layer.learnersOnly && !apart) {
      this.pictures.push(picture(first, 1, layer.truthTitle ?? "Optimal"));
    }

    const compared = layer.overlaps && this.frames.length === 1 && !hideTruth;
    const overlap = `${Math.round(100 * first.overlap)}% overlap with optimal`;
    this.describe(this.name, layer.caption, compared ? overlap : "");
    this.subject = `episode ${first.episode}, ${first.name}`;
  }

  /** Moves the token on to the time `now`, and says whether that changed the picture. */
  animate(now) {
    if (!this.frames || !this.moving) return false;
    const still = !this.takes || this.asTables || prefersReducedMotion();
    this.progress = still ? 1 : Math.max(0, Math.min(1, (now - this.began) / this.takes));
    this.moving = this.progress < 1;
    this.ready = true;
    this.draw();
    return true;
  }

  marks(box, type) {
    const { layer, scene, runs, asTables } = this;
    const crowded = runs.length > 1 && box.width < ROOM_FOR_THREE * type;
    const pictures = this.pictures.slice(0, crowded ? 2 : undefined);
    const side = layer.legend
      ? Math.min(0.22 * box.width, legendWidth(layer.legend, 0.88 * type) + 0.6 * type)
      : BAR_ROOM * type;
    const room = inset(box, { right: side });
    const {
      boxes,
      around,
      marks = [],
    } = asTables
      ? arrangeTables(runs[0].table, room, pictures.length, type)
      : sideBySide(room, pictures.length, aspectOf(scene), type);
    if (this.onScreen) this.boxes = boxes;

    pictures.forEach((picture, at) => {
      const hidden = picture.which && this.hideTruth;
      const value = !hidden && runs.length === 1 && layer.valueText?.(picture.frame, picture.which);
      const colour = [COLOURS.learner, COLOURS.rival][picture.side];
      marks.push(
        titleMark([picture.title, value].filter(Boolean).join(", "), boxes[at], type, colour),
      );
      marks.push(
        ...(hidden ? hiddenMarks(boxes[at], type) : this.pictureMarks(picture, boxes[at], type)),
      );
    });
    if (!layer.legend) {
      const title = layer.measure === "probability" ? "prob." : layer.measure;
      return [...marks, ...colourBar(layer.scale, around, type, title)];
    }
    const column = { ...around, x: around.x + around.width + 0.6 * type, width: side - 0.6 * type };
    return [...marks, ...legendColumn(layer.legend, column, 0.88 * type)];
  }

  pictureMarks(picture, box, type) {
    const { frame, which, side, values } = picture;
    const heat = values.map((value) =>
      Number.isNaN(value) ? null : this.layer.scale.colour(value),
    );
    if (this.asTables) return tableMarks(picture, heat, box);
    return sceneMarks(this.scene, box, type, {
      heat,
      vector: frame.vector,
      rewards: rewardsByPlace(this.scene, frame, which),
      chosen: side === 0 && this.look.why ? (this.chosen ?? this.scene.firstChoice) : null,
      ...(!which && {
        token: true,
        probe: this.runs[side].rollsIn,
        ...underWay(frame.trajectories, this.progress),
      }),
    });
  }

  valueWords(value) {
    if (Number.isNaN(value)) return "none";
    return this.layer.words?.(value) ?? shortNumber(value);
  }

  /** The `index` is that of a place, which Why can be asked about. */
  at(x, y) {
    const { scene, runs, layer, asTables } = this;
    for (const [at, box] of this.boxes?.entries() ?? []) {
      const cell = asTables ? cellOfTable(runs[0].table, box, x, y) : null;
      const index = asTables ? cell?.index : placeAt(scene, box, x, y);
      const picture = this.pictures[at];
      if (!Number.isInteger(index) || !picture || (picture.which && this.hideTruth)) continue;
      const name = cell?.name ?? scene.names[index];
      const value = this.valueWords(picture.values[index]);
      const states = picture.frame.occupancy.shape[2];
      return {
        index: cell ? Math.floor((cell.row * states) / runs[0].table.states.length) : index,
        words: `${capital(name)}: ${layer.measure} ${value}. Click to see why.`,
      };
    }
    return null;
  }

  rows() {
    const { scene, runs, layer, asTables, look } = this;
    const stepOf = (frame, at) => (scene.perStep ? frame.steps[at] + 1 : look.step || "all");
    return this.pictures
      .filter(({ which }) => !(which && this.hideTruth))
      .flatMap(({ frame, title: policy, values }) => {
        const places = asTables
          ? tableRows(runs[0].table)
          : scene.names.map((state, at) => ({ state, step: stepOf(frame, at) }));
        return places.map((place, at) => {
          const value =
            layer.words && !Number.isNaN(values[at]) ? layer.words(values[at]) : values[at];
          return {
            policy,
            episode: frame.episode,
            context: frame.name,
            ...place,
            [layer.measure]: value,
          };
        });
      });
  }
}
