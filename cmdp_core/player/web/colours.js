// What each colour means in the player. The colours of a world's outcomes are none of these.

export const COLOURS = {
  learner: "#1380D3", // also its occupancy and its estimate
  rival: "#D55E00",
  bonus: "#8F6BD8", // also the regret that exploring costs
  rewardBonus: "#C9A0F0",
  neutral: "#8A8F98",
};

// The stops of each colour scale, evenly spaced from nothing to the most.
const SCALES = {
  blue: {
    light: ["#f0f6fb", "#a9d3f2", "#4aa3e3", "#1266b3", "#0a2c66"],
    dark: ["#17212e", "#194a78", "#1f7ccb", "#6bb9f5", "#ddf0ff"],
  },
  violet: {
    light: ["#f7f4fd", "#dccdf6", "#b396e8", "#825ad1", "#47228f"],
    dark: ["#1d1b2c", "#382a63", "#6346ad", "#9f7fe6", "#e2d4ff"],
  },
  slate: {
    light: ["#f3f5f7", "#c5cfd6", "#8fa2ae", "#56707f", "#22323d"],
    dark: ["#181e26", "#34434e", "#5f7a8a", "#9db2be", "#e4edf2"],
  },
};

const SHADES = 96; // that a scale tells apart
const palettes = new Map(); // the shades of each list of stops

function channelsOf(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

function mix(stops, share) {
  const place = share * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  const [low, high] = [stops[below], stops[below + 1]].map(channelsOf);
  const mixed = low.map((value, at) => Math.round(value + (high[at] - value) * (place - below)));
  return `rgb(${mixed})`;
}

function onScale(stops, share) {
  if (!palettes.has(stops)) {
    palettes.set(
      stops,
      Array.from({ length: SHADES + 1 }, (_, at) => mix(stops, at / SHADES)),
    );
  }
  return palettes.get(stops)[Math.round(SHADES * Math.max(0, Math.min(1, share || 0)))];
}

/** The CSS for a mark's colour, which is CSS already, "ink", "paper", or `{ scale, share }`. */
export function cssColour(colour, { dark }) {
  if (colour === "ink") return dark ? "#e3e7ee" : "#222a35";
  if (colour === "paper") return dark ? "#11151c" : "#ffffff";
  if (colour.scale) return onScale(SCALES[colour.scale][dark ? "dark" : "light"], colour.share);
  return colour;
}
