// The viewer's choices of panels and views, which travel in a link as `look=map1-shade2`.

const USUAL = { heat: 0, shade: 0, map: 0, regret: 0, show: 0, bonus: 0, slice: 0, left: 0, right: 1, luck: 0 };

export function readLook(text = "") {
  const given = [...text.matchAll(/([a-z]+)(\d+)/g)].filter(([, name]) => Object.hasOwn(USUAL, name));
  return { ...USUAL, ...Object.fromEntries(given.map(([, name, value]) => [name, Number(value)])) };
}

export function writeLook(look) {
  const chosen = Object.keys(USUAL).filter((name) => look[name] !== USUAL[name]);
  return chosen.map((name) => name + look[name]).join("-");
}
