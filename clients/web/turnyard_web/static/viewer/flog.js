/**
 * Reads Fluorine's f-logs: a JSON array of notes, which a killed bot may have left at any byte.
 *
 * @import { Note } from "./types.js"
 */

const TOKEN = /"(?:[^"\\\n]|\\.)*"|[{}]/g;

/**
 * @param {ArrayBuffer} bytes
 * @returns {{ notes: Map<number, Note[]>, count: number, skipped: number }}
 */
export function readFlog(bytes) {
  /** @type {Map<number, Note[]>} */
  const notes = new Map();
  let count = 0;
  let skipped = 0;
  for (const text of objectsIn(decode(bytes))) {
    const entry = parse(text);
    const [turn, x, y] = [entry?.t, entry?.x, entry?.y].map(wholeNumber);
    if (turn === undefined || x === undefined || y === undefined) {
      skipped++;
      continue;
    }
    const colour = entry.colour ?? entry.color;
    const note = { x, y, text: message(entry.msg), colour: typeof colour === "string" ? colour : undefined };
    if (!notes.has(turn)) notes.set(turn, []);
    notes.get(turn)?.push(note);
    count++;
  }
  return { notes, count, skipped };
}

/**
 * Yields each whole outermost object, whatever commas and brackets lie between them.
 * @param {string} text
 */
function* objectsIn(text) {
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "{" && depth++ === 0) start = index;
    if (token === "}" && depth > 0 && --depth === 0) yield text.slice(start, index + 1);
  }
}

/** @param {ArrayBuffer} bytes */
function decode(bytes) {
  const [first, second] = new Uint8Array(bytes);
  // PowerShell's redirection writes UTF-16.
  if (first === 0xff || second === 0) return new TextDecoder("utf-16le").decode(bytes);
  if (first === 0xfe || first === 0) return new TextDecoder("utf-16be").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** @param {unknown} value */
function wholeNumber(value) {
  const number = typeof value === "string" && value.trim() ? Number(value) : value;
  return typeof number === "number" && Number.isInteger(number) ? number : undefined;
}

/**
 * Fluorine shows a message as HTML, and bots break lines with a tag. Any other markup stays text.
 * @param {unknown} value
 */
function message(value) {
  if (value === undefined || value === null) return undefined;
  return (typeof value === "string" ? value : JSON.stringify(value)).replace(/<br\s*\/?>/gi, "\n");
}
