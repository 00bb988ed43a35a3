// Lets the reader zoom, pan and inspect the timeline, by pointer or by keyboard.
"use strict";

const MAX_VIEW_HEIGHT = 620;
const MAX_PRINTED_HEIGHT = 1400;
const NARROWEST_NS = 20;

function startViewer(timeline) {
  const byId = (id) => document.getElementById(id);
  const viewport = byId("viewport");
  const canvas = viewport.querySelector("canvas");
  const tip = byId("tip");
  const whole = padded(spanOf(timeline.tracks), 0.01);
  const gpuWork = spanOf(timeline.tracks.filter((track) => track.role === "stream"));
  const view = { ...whole, lines: linesOf(timeline.tracks), line: -1, piece: null };
  let isPrinting = false;
  let isDue = false;
  let drag = null;

  function padded({ from, to }, share) {
    const margin = Math.max((to - from) * share, NARROWEST_NS / 2);
    return { from: from - margin, to: to + margin };
  }

  function draw() {
    const fullHeight = AXIS_HEIGHT + view.lines.length * LINE_HEIGHT + 2;
    view.height = Math.min(fullHeight, isPrinting ? MAX_PRINTED_HEIGHT : MAX_VIEW_HEIGHT);
    byId("extent").style.height = `${fullHeight}px`;
    viewport.style.height = `${view.height}px`;
    view.width = viewport.clientWidth;
    view.scroll = viewport.scrollTop;
    if (view.width) drawTimeline(canvas, view, timeline.origin);
  }

  function redraw() {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      draw();
    });
  }

  function show({ from, to }) {
    const length = Math.min(Math.max(to - from, NARROWEST_NS), whole.to - whole.from);
    view.from = Math.min(Math.max(from, whole.from), whole.to - length);
    view.to = view.from + length;
    byId("window").value = `${durationText(length)} of ${durationText(whole.to - whole.from)}`;
    tip.hidden = true;
    redraw();
  }

  function zoom(factor, anchor) {
    const isInView = view.piece && view.piece.start >= view.from && view.piece.end <= view.to;
    anchor ??= isInView ? (view.piece.start + view.piece.end) / 2 : (view.from + view.to) / 2;
    factor = Math.max(factor, NARROWEST_NS / (view.to - view.from));
    show({ from: anchor - (anchor - view.from) * factor, to: anchor + (view.to - anchor) * factor });
  }

  function pan(pixels) {
    const shift = pixels / pixelsPerNs(view);
    show({ from: view.from + shift, to: view.to + shift });
  }

  function fold(number) {
    const { track } = view.lines[number];
    track.isFolded = !track.isFolded;
    view.lines = linesOf(timeline.tracks);
    choose(number, null);
  }

  function showTip({ heading, facts }, x, y) {
    const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    const list = document.createElement("dl");
    for (const [term, value] of facts) list.append(element("dt", term), element("dd", value));
    tip.replaceChildren(element("strong", heading), list);
    tip.hidden = false;
    tip.style.left = "0";
    const top = viewport.getBoundingClientRect().top;
    const goesAbove = top + y + LINE_HEIGHT + tip.offsetHeight > innerHeight && top + y > tip.offsetHeight;
    tip.style.left = `${Math.max(0, Math.min(x + 12, view.width - tip.offsetWidth))}px`;
    tip.style.top = `${viewport.offsetTop + (goesAbove ? y - tip.offsetHeight - 4 : y + LINE_HEIGHT + 4)}px`;
  }

  // Names the piece, or else the line's track.
  function explain(number, piece, x) {
    const { track } = view.lines[number];
    const about = piece ? describePiece(piece, timeline.origin) : { heading: track.label, facts: [] };
    showTip(about, x, topOf(view, number));
  }

  function choose(number, piece) {
    view.line = Math.min(Math.max(number, 0), view.lines.length - 1);
    view.piece = piece;
    const top = view.line * LINE_HEIGHT;
    viewport.scrollTop = Math.min(Math.max(viewport.scrollTop, top + LINE_HEIGHT + AXIS_HEIGHT - view.height), top);
    if (piece && (piece.end < view.from || piece.start > view.to)) pan(xOf(view, piece.start) - view.width / 2);
    draw();
    explain(view.line, piece, piece ? Math.max(xOf(view, piece.start), gutterOf(view)) : 0);
  }

  function step(direction) {
    const number = view.lines.findIndex(({ row }, index) => row && index >= view.line);
    if (number < 0) return;
    const { row } = view.lines[number];
    const at = view.piece ? row.indexOf(view.piece) + direction : firstFrom(row, view.from);
    choose(number, row[Math.min(Math.max(at, 0), row.length - 1)]);
  }

  function fit(piece) {
    show(padded({ from: piece.start, to: piece.end }, 0.25));
  }

  // What is under the pointer: a line's number, the time, and the nearest piece within three pixels.
  function pointedAt(event) {
    const box = canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const number = y < AXIS_HEIGHT ? -1 : Math.floor((y - AXIS_HEIGHT + view.scroll) / LINE_HEIGHT);
    const time = view.from + Math.max(0, x - gutterOf(view)) / pixelsPerNs(view);
    const row = (x >= gutterOf(view) && view.lines[number]?.row) || [];
    const distance = (piece) => Math.max(piece.start - time, time - piece.end, 0) * pixelsPerNs(view);
    const at = firstFrom(row, time);
    const near = row.slice(Math.max(at - 1, 0), at + 1).filter((piece) => distance(piece) <= 3);
    return { x, number, line: view.lines[number], time, piece: near.sort((a, b) => distance(a) - distance(b))[0] };
  }

  const keys = {
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: () => show(whole),
    arrowleft: () => pan(-view.width / 8),
    arrowright: () => pan(view.width / 8),
    arrowup: () => choose(view.line - 1, null),
    arrowdown: () => choose(view.line + 1, null),
    n: () => step(1),
    p: () => step(-1),
    enter: () => (view.piece ? fit(view.piece) : view.lines[view.line]?.row === null && fold(view.line)),
    escape: () => (tip.hidden = true),
  };
  viewport.addEventListener("keydown", (event) => {
    const action = !event.ctrlKey && !event.metaKey && !event.altKey && keys[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  });

  // A plain wheel is left to scroll. A touchpad's pinch arrives as Ctrl and the wheel.
  function onWheel(event) {
    const pixels = event.deltaMode ? LINE_HEIGHT : 1;
    if (event.ctrlKey || event.metaKey) {
      zoom(Math.exp(Math.min(Math.max(event.deltaY * pixels, -50), 50) / 100), pointedAt(event).time);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      pan((event.deltaX || event.deltaY) * pixels);
    } else {
      return;
    }
    event.preventDefault();
  }
  canvas.addEventListener("wheel", onWheel, { passive: false });

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (drag && (drag.hasMoved || Math.abs(event.clientX - drag.x) > 3)) {
      pan(drag.x - event.clientX);
      drag = { x: event.clientX, hasMoved: true };
      return;
    }
    const { x, number, line, piece } = pointedAt(event);
    canvas.style.cursor = line && !line.row ? "pointer" : "";
    if (piece || (line?.row && x < gutterOf(view))) explain(number, piece, x);
    else tip.hidden = true;
  });
  canvas.addEventListener("pointerup", (event) => {
    const { number, line, piece } = pointedAt(event);
    if (drag && !drag.hasMoved && line) {
      if (line.row) choose(number, piece ?? null);
      else fold(number);
      tip.hidden = !piece;
    }
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", (event) => (tip.hidden ||= event.pointerType === "mouse"));
  canvas.addEventListener("dblclick", (event) => {
    const { line, time, piece } = pointedAt(event);
    if (piece) fit(piece);
    else if (line?.row !== null) zoom(0.25, time);
  });
  viewport.addEventListener("blur", () => (tip.hidden = true));
  viewport.addEventListener("scroll", redraw);
  addEventListener("resize", redraw);
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      isPrinting = type === "beforeprint";
      draw();
    });
  }

  byId("zoom-in").addEventListener("click", () => zoom(0.5));
  byId("zoom-out").addEventListener("click", () => zoom(2));
  byId("show-all").addEventListener("click", () => show(whole));
  byId("show-gpu").addEventListener("click", () => show(padded(gpuWork, 0.01)));
  byId("show-gpu").hidden = !gpuWork;
  for (const kind of Object.keys(KINDS).filter((kind) => timeline.kinds.has(kind))) {
    const entry = Object.assign(document.createElement("span"), { textContent: KINDS[kind][0] });
    entry.style.borderColor = colourOf(kind);
    byId("legend").append(entry);
  }
  byId("viewer").hidden = false;
  show(gpuWork ? padded(gpuWork, 0.01) : whole);
  draw();
}

const timelineData = document.getElementById("timeline-data");
if (timelineData) startViewer(readTimeline(JSON.parse(timelineData.textContent)));
