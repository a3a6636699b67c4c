// Making elements, and reading the page's theme.

/** Makes an element. Text goes in as text, never as HTML. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name in node) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Keeps an element from shrinking at one width, since each change resizes the panels below it. */
export function keepHeight(node) {
  let last;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    const height = contentRect.width === last ? `${contentRect.height}px` : "";
    last = contentRect.width;
    requestAnimationFrame(() => (node.style.minHeight = height));
  });
  observer.observe(node);
}

export function themeOf(node) {
  const style = getComputedStyle(node);
  const [red, green, blue] = style.color.match(/[\d.]+/g)?.map(Number) ?? [0, 0, 0];
  const size = Math.round(parseFloat(style.fontSize) * 0.92) || 13;
  return { dark: red + green + blue > 384, family: style.fontFamily, size };
}

/** Whether the viewer has asked for less motion. */
export function prefersReducedMotion() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

export function download(title, extension, content) {
  const name =
    title
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "chart";
  const href = content instanceof Blob ? URL.createObjectURL(content) : content;
  element("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
