// The timeline's data, and times in words.
//
// The JSON has `origin` (the first start, in ns, as a string), `texts`, `labels` and `tracks`. A label is a list of
// indexes in `texts`: name, kind, and then pairs of an argument and its value. A track's row is a list of pieces, each
// GAP, DURATION, LABEL, or for merged events GAP, DURATION, -COUNT, BUSY, LABEL. A gap counts from the last piece's end.
"use strict";

function readPieces(numbers) {
  const pieces = [];
  for (let at = 0, end = 0; at < numbers.length; ) {
    const start = end + numbers[at++];
    end = start + numbers[at++];
    const count = numbers[at] < 0 ? -numbers[at++] : 1;
    const busy = count > 1 ? numbers[at++] : end - start;
    pieces.push({ start, end, count, busy, label: numbers[at++] });
  }
  return pieces;
}

function readTimeline(data) {
  const labels = data.labels.map((indexes) => {
    const [name, kind, ...details] = indexes.map((index) => data.texts[index]);
    return { name, kind, details };
  });
  const tracks = [];
  for (const { parent, role, label, rows } of data.tracks) {
    const above = tracks[parent];
    const track = { role, label, parent: above, depth: above ? above.depth + 1 : 0, rows: rows.map(readPieces) };
    for (const piece of track.rows.flat()) piece.label = labels[piece.label];
    // A group starts folded if it holds nothing but OS calls and overhead.
    track.isFolded = rows.length === 0;
    if (role === "stream" || role === "events") for (let up = above; up; up = up.parent) up.isFolded = false;
    tracks.push(track);
  }
  if (tracks.every((track) => track.isFolded || track.rows.length)) for (const track of tracks) track.isFolded = false;
  // So that the ranks of a job can be seen together.
  const isJob = tracks.some((track) => track.role === "gpu" && track.parent !== tracks[0]);
  if (isJob && linesOf(tracks).length > 40) {
    for (const track of tracks) track.isFolded ||= track.role === "thread";
  }
  return { origin: BigInt(data.origin), tracks, kinds: new Set(labels.map((label) => label.kind)) };
}

// The first start and last end, or null if the tracks are empty.
function spanOf(tracks) {
  const rows = tracks.flatMap((track) => track.rows);
  if (!rows.length) return null;
  const from = rows.reduce((least, row) => Math.min(least, row[0].start), Infinity);
  return { from, to: rows.reduce((most, row) => Math.max(most, row.at(-1).end), from) };
}

// The lines on show: one for each group, and one for each row of the other tracks.
function linesOf(tracks) {
  const isShown = (track) => !track.parent || (!track.parent.isFolded && isShown(track.parent));
  return tracks
    .filter(isShown)
    .flatMap((track) => (track.rows.length ? track.rows : [null]).map((row, index) => ({ track, row, index })));
}

// The index of the first piece that ends at or after the time.
function firstFrom(row, time) {
  let low = 0;
  for (let high = row.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (row[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function timeUnit(ns) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  return units.find(([scale]) => Math.abs(ns) >= scale) ?? [1, "ns"];
}

function durationText(ns) {
  const [scale, unit] = timeUnit(ns);
  return `${Number((ns / scale).toPrecision(4))} ${unit}`;
}

function numberText(number) {
  return number.toLocaleString("en");
}

// A heading, and pairs of a term and its value.
function describePiece(piece, origin) {
  const { name, details } = piece.label;
  const facts = [["start", `${numberText(origin + BigInt(piece.start))} ns`]];
  if (piece.label.kind !== "mark" || piece.count > 1) facts.push(["duration", durationText(piece.end - piece.start)]);
  if (piece.count > 1) {
    facts.push(["busy", durationText(piece.busy)], ["mostly", piece.label.kind], ["such as", name]);
    return { heading: `${numberText(piece.count)} events, merged`, facts };
  }
  for (let at = 0; at < details.length; at += 2) {
    const [term, value] = details.slice(at, at + 2);
    facts.push([term.replaceAll("_", " "), term.endsWith("bytes") ? numberText(BigInt(value)) : value]);
  }
  return { heading: name, facts };
}
