// The Occupancy panel: where each learner's policy goes in one context, beside the optimal policy.
//
// The token follows one episode at a time. While it is under way, the panel holds that episode.

import { hiddenMarks, inset, sideBySide, titleMark } from "./arrange.js";
import { COLOURS } from "./colours.js";
import { calm } from "./dom.js";
import { layerName, LAYERS, rewardsByPlace } from "./layers.js";
import { BAR_ROOM, colourBar, legendColumn, legendWidth } from "./legend.js";
import { PANELS, TABLE_VIEWS } from "./look.js";
import { PictureCard } from "./picture.js";
import { aspectOf, placeAt, sceneMarks } from "./scene.js";
import { arrangeTables, cellOfTable, tableMarks, tableRows } from "./table.js";
import { capital, shortNumber } from "./words.js";

const EASE = 50; // milliseconds in which a change is two thirds done
const ROOM_FOR_THREE = 26; // pictures, as a width in units of the type size

/** Which of an episode's trajectories is under way, when they take turns by their length. */
function underWay(trajectories, share) {
  let at = 0;
  let done = share * trajectories.reduce((sum, { actions }) => sum + actions.length, 0);
  while (at < trajectories.length - 1 && done > trajectories[at].actions.length) {
    done -= trajectories[at++].actions.length;
  }
  const trajectory = trajectories[at];
  return { trajectory, share: trajectory ? done / trajectory.actions.length : 1 };
}

export class OccupancyPanel extends PictureCard {
  constructor() {
    super("occupancy", PANELS.occupancy);
    this.pictures = [];
    this.chosen = null;
    this.share = 1;
  }

  load(runs) {
    const alike = JSON.stringify(runs[0].scene.spots) === JSON.stringify(this.scene?.spots);
    this.runs = runs;
    this.scene = runs[0].scene;
    this.frames = null;
    this.ready = false;
    if (!alike) {
      this.chosen = null;
      this.pictures = [];
    }
  }

  /**
   * `frames` has one for each run. `travel` is the token's time in milliseconds, or 0.
   * Frames that are `passing` are skipped until the token has arrived.
   */
  show(frames, now, { travel, passing }, look, hideTruth) {
    const waiting = passing && this.frames && now < this.began + 1.15 * this.takes;
    const isNew = !waiting && frames[0] !== this.frames?.[0];
    if (!isNew && look === this.look && hideTruth === this.hideTruth) return;
    if (isNew) {
      const rollIns =
        travel > 1000 ? Math.max(1, Math.min(3, frames[0].trajectories.length / 2)) : 1;
      this.frames = frames;
      this.began = now;
      this.takes = travel * rollIns;
    }
    const name = layerName(this.runs[0], look);
    const before = travel && look === this.look ? this.pictures : [];
    this.look = look;
    this.hideTruth = hideTruth;
    this.asTables = TABLE_VIEWS.includes(name);
    this.moving = true;
    this.layer = LAYERS[name].make(this.runs[0], look);
    this.pictures = this.newPictures().map((picture, at) => {
      const { shown = picture.values, vector = picture.frame.vector } = before[at] ?? {};
      return { ...picture, shown, vector };
    });

    const frame = this.frames[0];
    const alone = this.frames.length === 1;
    const overlap = `${Math.round(100 * frame.overlap)}% overlap with optimal`;
    this.describe(
      this.name,
      this.layer.caption,
      this.layer.overlaps && alone && !hideTruth ? overlap : "",
    );
    this.subject = `episode ${frame.episode}, ${frame.name}`;
  }

  /** One for each learner, and one for the optimal policy if all meet the same context. */
  newPictures() {
    const { frames, runs, layer } = this;
    const picture = (frame, which, title) => ({ frame, which, title, ...layer.of(frame, which) });
    const pictures = frames.map((frame, side) => ({
      ...picture(frame, 0, runs[side].title),
      side,
    }));
    if (
      layer.learnersOnly ||
      (runs[0].hostile && runs.length > 1 && frames[0].trajectories.length)
    ) {
      return pictures;
    }
    return [...pictures, picture(frames[0], 1, layer.truthTitle ?? "Optimal")];
  }

  /** Moves on to the time `now`, and says whether that changed the picture. */
  animate(now, elapsed) {
    if (!this.frames || !this.moving) return false;
    const still = calm() || this.asTables;
    const settled = still || now > this.began + Math.max(this.takes, 5 * EASE);
    const left = settled ? 0 : Math.exp(-elapsed / EASE);
    const eased = (from, to) => to.map((value, at) => value + ((from[at] - value) * left || 0));
    for (const picture of this.pictures) {
      picture.shown = eased(picture.shown, picture.values);
      picture.vector = eased(picture.vector, picture.frame.vector);
    }
    this.share =
      this.takes && !still ? Math.max(0, Math.min(1, (now - this.began) / this.takes)) : 1;
    this.moving = !settled;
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
    const { frame, which, side, shown, vector } = picture;
    const heat = shown.map((value) =>
      Number.isNaN(value) ? null : this.layer.scale.colour(value),
    );
    if (this.asTables) return tableMarks(picture, heat, box);
    return sceneMarks(this.scene, box, type, {
      heat,
      vector,
      rewards: rewardsByPlace(this.scene, frame, which),
      chosen: side === 0 && this.look.why ? (this.chosen ?? this.scene.firstChoice) : null,
      ...(!which && {
        token: true,
        probe: this.runs[side].rollsIn,
        ...underWay(frame.trajectories, this.share),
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
      const states = picture.frame.occupancy.shape[2];
      return {
        index: cell ? Math.floor((cell.row * states) / runs[0].table.states.length) : index,
        words: `${capital(name)}: ${layer.measure} ${this.valueWords(picture.values[index])}. Click to see why.`,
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
