/**
 * The turns that the browser holds: the frames near the one shown, and a short row for every turn.
 *
 * @import { EmbeddedSource, ServerSource } from "./source.js"
 * @import { Frame, Note, Overview, Row } from "./types.js"
 */

import { clamp } from "./maths.js";
import { Refusal } from "./source.js";

const FRAMES_PER_REQUEST = 10;
const ROWS_PER_REQUEST = 20; // Few, because a seek may have to wait for them.
const KEPT_EACH_WAY = 120;

export class Reel {
  /** @type {Map<number, Frame>} */
  frames = new Map();
  /** @type {Map<number, Note[]>} By the turn that they answered. */
  #notes = new Map();
  /** @type {Row[]} From the match's first turn on. */
  rows = [];
  /** @type {{ turn: number, reason: string } | null} The first turn that cannot be shown. */
  damage = null;

  #turn = 0;
  #ahead = 1;
  #rewinding = false;
  #busy = false;

  /**
   * @param {ServerSource | EmbeddedSource} source
   * @param {Overview} match
   * @param {() => void} onChange
   */
  constructor(source, match, onChange) {
    this.source = source;
    this.match = match;
    this.onChange = onChange;
    this.notedSeats = new Set(match.noted_seats);
  }

  /** @type {(turn: number, ahead: number) => void} */
  want = (turn, ahead) => {
    if (turn !== this.#turn) this.#rewinding = turn === this.#turn - 1;
    this.#turn = turn;
    this.#ahead = clamp(ahead, 1, KEPT_EACH_WAY);
    if (!this.#busy) this.#load();
  };

  /** @param {number} turn */
  rowsUpTo(turn) {
    return this.rows.slice(0, turn + 1 - this.match.first_turn);
  }

  /** @param {number} turn The position that the bots were looking at. */
  notesOn(turn) {
    const answers = turn === this.match.first_turn ? [turn, turn + 1] : [turn + 1];
    return answers.flatMap((answer) => this.#notes.get(answer) ?? []);
  }

  /** One request at a time, the most urgent first, so that scrubbing never builds a queue. */
  async #load() {
    this.#busy = true;
    try {
      for (let request = this.#nextRequest(); request; request = this.#nextRequest()) {
        const [turn, run] = request;
        await run().catch((error) => {
          if (!(error instanceof Refusal)) throw error;
          this.damage = { turn, reason: error.message };
        });
        this.onChange();
      }
    } finally {
      this.#busy = false;
    }
  }

  /** @returns {[turn: number, run: () => Promise<void>] | null} */
  #nextRequest() {
    const now = this.#turn;
    const last = Math.min(this.match.turns, (this.damage?.turn ?? Infinity) - 1);
    if (this.#rewinding && now <= last && !this.frames.has(now)) {
      // The server folds through the turns before anyway, and they are likely to be wanted next.
      const first = Math.max(this.match.first_turn, now + 1 - FRAMES_PER_REQUEST);
      this.#rewinding = false;
      return [first, () => this.#loadFrames(first, now + 1 - first)];
    }
    for (let turn = now; turn <= Math.min(last, now + this.#ahead); turn++) {
      const count = this.#ahead === 1 ? 2 : FRAMES_PER_REQUEST; // A seek waits for no more than it shows.
      if (!this.frames.has(turn)) return [turn, () => this.#loadFrames(turn, count)];
    }
    const row = this.match.first_turn + this.rows.length;
    return row <= last ? [row, () => this.#loadRows(row)] : null;
  }

  /** @param {number} first */
  async #loadRows(first) {
    this.rows = this.rows.concat(await this.source.timeline(first, ROWS_PER_REQUEST));
  }

  /**
   * @param {number} first
   * @param {number} count
   */
  async #loadFrames(first, count) {
    const pack = await this.source.frames(first, count);
    for (const { seat } of pack.notes) this.notedSeats.add(seat);
    for (const frame of pack.frames) {
      const written = pack.notes.filter(({ turn }) => turn === frame.turn);
      this.frames.set(frame.turn, frame);
      this.#notes.set(
        frame.turn,
        written.flatMap(({ seat, notes }) => notes.map((note) => ({ ...note, seat }))),
      );
    }
    for (const turn of this.frames.keys()) {
      if (Math.abs(turn - this.#turn) > KEPT_EACH_WAY) {
        this.frames.delete(turn);
        this.#notes.delete(turn);
      }
    }
  }
}
