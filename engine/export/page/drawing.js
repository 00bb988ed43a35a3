// Paints a view of the timeline. A view has `from` and `to` in ns, `width`, `height` and `scroll` in CSS pixels,
// `lines`, and the chosen `line` and `piece`.
"use strict";

const AXIS_HEIGHT = 26;
const LINE_HEIGHT = 20;
const INK = "#1b2430";
const FONT = "12px system-ui, sans-serif";

// Each kind has a name for the legend, a hue and a saturation. Names vary the hue a little, and the lightness.
const KINDS = {
  kernel: ["Kernel", 208, 72],
  graph: ["Graph", 255, 55],
  memcpy: ["Copy", 32, 92],
  memset: ["Memset", 55, 75],
  range: ["Range", 155, 42],
  mark: ["Mark", 345, 70],
  api: ["CUDA call", 305, 30],
  mpi: ["MPI", 10, 70],
  openacc: ["OpenACC", 90, 45],
  os: ["OS call", 215, 10],
  overhead: ["Overhead", 20, 18],
};

function colourOf(kind, name = "") {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) >>> 0;
  const [, hue, saturation] = KINDS[kind];
  const [turn, lightness] = name ? [(hash % 21) - 10, 60 + ((hash >>> 8) % 16)] : [0, 67];
  return `hsl(${hue + turn} ${saturation}% ${lightness}%)`;
}

function gutterOf(view) {
  return Math.round(Math.min(210, view.width * 0.3));
}

function pixelsPerNs(view) {
  return (view.width - gutterOf(view)) / (view.to - view.from);
}

function xOf(view, time) {
  return gutterOf(view) + (time - view.from) * pixelsPerNs(view);
}

function topOf(view, line) {
  return AXIS_HEIGHT + line * LINE_HEIGHT - view.scroll;
}

function drawText(pen, text, x, top, room) {
  let shown = text.slice(0, Math.floor(room / 3));
  for (let width; shown && (width = pen.measureText(shown + (shown === text ? "" : "…")).width) > room; ) {
    shown = shown.slice(0, Math.min(shown.length - 1, Math.floor((shown.length * room) / width)));
  }
  if (shown) pen.fillText(shown === text ? text : shown + "…", x, top + LINE_HEIGHT / 2 + 0.5);
}

function hatching(pen) {
  const tile = document.createElement("canvas");
  tile.width = tile.height = 6;
  const tilePen = tile.getContext("2d");
  tilePen.fillStyle = "#ffffff80";
  for (let at = 0; at < 6; at++) tilePen.fillRect(at, 5 - at, 1, 1);
  return pen.createPattern(tile, "repeat");
}

function drawBox(pen, piece, left, right, top) {
  const width = right - left - (right - left > 4 ? 0.6 : 0);
  pen.fillStyle = piece.label.colour ??= colourOf(piece.label.kind, piece.label.name);
  pen.globalAlpha = 0.3 + (0.7 * piece.busy) / (piece.end - piece.start);
  pen.fillRect(left, top + 2, width, LINE_HEIGHT - 3);
  pen.globalAlpha = 1;
  if (piece.count > 1 && width > 4) {
    pen.fillStyle = pen.hatching ??= hatching(pen);
    pen.fillRect(left, top + 2, width, LINE_HEIGHT - 3);
  }
  pen.fillStyle = INK;
  if (width > 48) drawText(pen, piece.count > 1 ? `${piece.count} events` : piece.label.name, left + 4, top, width - 8);
}

// Pieces under a pixel wide share their column, which takes the colour of the kind that fills most of it, and is
// paler the less is filled. Wider pieces go on top, so that a sliver never hides one.
function drawRow(pen, view, row, top) {
  const scale = pixelsPerNs(view);
  const leftOf = (piece) => Math.max(gutterOf(view), xOf(view, piece.start));
  const columns = new Map();
  const boxes = [];
  for (let at = firstFrom(row, view.from); at < row.length && row[at].start <= view.to; at++) {
    const piece = row[at];
    if ((piece.end - piece.start) * scale >= 1) {
      boxes.push(piece);
      continue;
    }
    const x = Math.floor(leftOf(piece));
    if (!columns.has(x)) columns.set(x, {});
    const shares = columns.get(x);
    shares[piece.label.kind] = (shares[piece.label.kind] ?? 0) + piece.busy * scale;
  }
  for (const [x, shares] of columns) {
    const kind = Object.keys(shares).reduce((a, b) => (shares[b] > shares[a] ? b : a));
    const filled = Object.values(shares).reduce((a, b) => a + b);
    pen.fillStyle = colourOf(kind);
    pen.globalAlpha = kind === "mark" ? 1 : Math.min(1, 0.45 + 0.55 * filled);
    pen.fillRect(x, top + 2, kind === "mark" ? 2 : 1, LINE_HEIGHT - 3);
  }
  pen.globalAlpha = 1;
  for (const piece of boxes) drawBox(pen, piece, leftOf(piece), Math.min(view.width, xOf(view, piece.end)), top);
}

function drawLine(pen, view, number) {
  const { track, row, index } = view.lines[number];
  const top = topOf(view, number);
  const indent = 8 + 12 * track.depth;
  if (!row) {
    pen.fillStyle = track.depth ? "#f3f5f8" : "#e3e8ef";
    pen.fillRect(0, top, view.width, LINE_HEIGHT);
  }
  if (number === view.line) {
    pen.fillStyle = "#0b62b826";
    pen.fillRect(0, top, view.width, LINE_HEIGHT);
  }
  if (index === 0) {
    pen.fillStyle = "#e3e8ef";
    pen.fillRect(0, top, view.width, 1);
    pen.fillStyle = INK;
    pen.font = row ? FONT : `600 ${FONT}`;
    const label = row ? track.label : `${track.isFolded ? "▸" : "▾"} ${track.label}`;
    drawText(pen, label, indent, top, (row ? gutterOf(view) : view.width) - indent - 6);
    pen.font = FONT;
  }
  if (row) drawRow(pen, view, row, top);
  if (number === view.line && view.piece && view.piece.end >= view.from) {
    const left = Math.max(gutterOf(view), xOf(view, view.piece.start));
    pen.strokeStyle = INK;
    pen.strokeRect(left, top + 1.5, Math.min(view.width, xOf(view, view.piece.end)) - left, LINE_HEIGHT - 2);
  }
}

// Round times, as reports count them, each with its place and text.
function ticksOf(view, origin) {
  const from = view.from + Number(origin);
  const to = view.to + Number(origin);
  const least = Math.max(1, 120 / pixelsPerNs(view));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  const [scale, unit] = timeUnit(Math.max(Math.abs(from), Math.abs(to)));
  const digits = Math.max(0, Math.ceil(Math.log10(scale / step) - 1e-9));
  const first = Math.ceil(from / step) * step;
  const times = Array.from({ length: Math.floor((to - first) / step) + 1 }, (_, index) => first + index * step);
  return times.map((time) => ({
    x: Math.round(xOf(view, time - Number(origin))),
    text: `${(time / scale).toFixed(digits)} ${unit}`,
  }));
}

function drawTimeline(canvas, view, origin) {
  const ratio = devicePixelRatio;
  canvas.width = Math.round(view.width * ratio);
  canvas.height = Math.round(view.height * ratio);
  canvas.style.height = `${view.height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  const ticks = ticksOf(view, origin);
  pen.fillStyle = "#edf0f4";
  for (const x of [gutterOf(view) - 1, ...ticks.map((tick) => tick.x)]) pen.fillRect(x, 0, 1, view.height);
  const first = Math.max(0, Math.floor(view.scroll / LINE_HEIGHT));
  for (let number = first; number < view.lines.length && topOf(view, number) < view.height; number++) {
    drawLine(pen, view, number);
  }
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, view.width, AXIS_HEIGHT);
  pen.fillStyle = "#566273";
  for (const { x, text } of ticks) {
    pen.fillRect(x, AXIS_HEIGHT - 9, 1, 9);
    if (x + 4 + pen.measureText(text).width < view.width) pen.fillText(text, x + 4, AXIS_HEIGHT / 2);
  }
}
