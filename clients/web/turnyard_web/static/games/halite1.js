/**
 * Halite I. A square's shade is its production, and a piece's area its strength.
 *
 * @import { Pen } from "../viewer/pen.js"
 * @import { Drawing, Frame, Overview, Scene } from "../viewer/types.js"
 */

import { STEPS, torus } from "../viewer/grid.js";
import { lerp, peak, wrap } from "../viewer/maths.js";
import { Raster } from "../viewer/raster.js";
import { css, mix } from "../viewer/theme.js";

const DIRECTIONS = ["still", "north", "east", "south", "west"];
const STRENGTH_MAX = 255;
const LIGHT = { poor: [252, 252, 254], rich: [176, 186, 204], neutral: "rgb(96 110 136 / 0.4)" };
const DARK = { poor: [14, 18, 26], rich: [58, 70, 94], neutral: "rgb(150 166 196 / 0.33)" };

/**
 * @param {Overview} match
 * @returns {Drawing}
 */
export function createDrawing(match) {
  /** @type {{ production: number[][], owner: number[][] }} */
  const { production, owner: firstOwners } = match.map;
  const width = production[0].length;
  const height = production.length;
  const richest = peak(production.flat());
  const lands = [new Raster(width, height), new Raster(width, height)];

  /** @type {(pen: Pen, frame: Frame) => void} */
  const paintLand = (pen, frame) => {
    const { poor, rich } = pen.themed(LIGHT, DARK);
    const land = lands[frame.turn % 2].paint([frame, pen.theme], (x, y) => {
      const owner = frame.board.owner[y][x];
      const share = production[y][x] / richest;
      return owner ? mix(poor, pen.theme.seats[owner - 1], 0.14 + 0.42 * share) : mix(poor, rich, share);
    });
    pen.raster(land);
  };

  /** @type {(pen: Pen, frame: Frame) => void} */
  const paintBorders = (pen, { board: { owner } }) => {
    const half = pen.scale / 2;
    const weight = Math.max(1, Math.round(pen.scale / 14));
    pen.eachSquare((column, row, x, y) => {
      const tag = owner[row][column];
      if (!tag) return;
      const [left, top, right, bottom] = [x - half, y - half, x + half, y + half].map(Math.round);
      pen.context.fillStyle = pen.seatColours[tag - 1];
      for (const [across, down] of Object.values(STEPS)) {
        if (owner[wrap(row + down, height)][wrap(column + across, width)] === tag) continue;
        const [fromX, fromY] = [across > 0 ? right - weight : left, down > 0 ? bottom - weight : top];
        pen.context.fillRect(fromX, fromY, across ? weight : right - left, down ? weight : bottom - top);
      }
    });
  };

  /** @type {(pen: Pen, scene: Scene, column: number, row: number) => void} */
  const paintPiece = (pen, { frame, next, phase }, column, row) => {
    const tag = frame.board.owner[row][column];
    const after = (next ?? frame).board;
    const [right, down] = (phase && tag && STEPS[DIRECTIONS[after.moves[row][column]]]) || [0, 0];
    const [toX, toY] = [wrap(column + right, width), wrap(row + down, height)];
    const outcome = after.owner[toY][toX] === tag ? after.strength[toY][toX] : 0;
    const strength = lerp(frame.board.strength[row][column], outcome, phase ** 2);
    const radius = pen.scale * 0.43 * Math.sqrt(strength / STRENGTH_MAX);
    if (!radius) return;
    pen.at(column + 0.5 + right * phase, row + 0.5 + down * phase, (x, y) => {
      if (tag) return pen.shape(tag - 1, x, y, radius);
      const side = 2 * Math.round(radius * 0.75) || 1;
      pen.context.fillStyle = pen.themed(LIGHT, DARK).neutral;
      pen.context.fillRect(Math.round(x - side / 2), Math.round(y - side / 2), side, side);
    });
  };

  return {
    ...torus(width, height),
    looks: ["Strength and production", "Production alone"],
    homes: match.names.map((_, seat) => {
      const square = firstOwners.flat().indexOf(seat + 1);
      return { x: square % width, y: Math.floor(square / width) };
    }),

    ground(pen, { frame, next, phase }) {
      paintLand(pen, frame);
      if (next && phase) {
        pen.context.globalAlpha = phase;
        paintLand(pen, next);
        pen.context.globalAlpha = 1;
      }
      pen.gridLines(css(pen.themed(LIGHT, DARK).poor, 0.45));
      paintBorders(pen, next && phase > 0.5 ? next : frame);
    },

    pieces(pen, scene) {
      for (let row = 0; row < height && scene.look === 0; row++) {
        for (let column = 0; column < width; column++) paintPiece(pen, scene, column, row);
      }
      if (scene.phase || pen.scale < (scene.look ? 16 : 36) * pen.pixel) return;
      const { owner, strength } = scene.frame.board;
      const { text, panel } = pen.theme;
      pen.eachSquare((column, row, x, y) => {
        if (scene.look) return pen.text(production[row][column], x, y, pen.scale * 0.5, css(text, 0.8));
        const onPiece = owner[row][column] && strength[row][column] > 110;
        const drop = onPiece || !owner[row][column] ? 0 : pen.scale * 0.33;
        pen.text(strength[row][column] || "", x, y + drop, pen.scale * 0.25, css(onPiece ? panel : text));
      });
    },

    inspect({ x = -1, y = -1 }, { frame }) {
      const tag = frame.board.owner[y]?.[x];
      if (tag === undefined) return { title: "Off the board", facts: [] };
      return {
        title: tag ? "Piece" : "Neutral square",
        seat: tag ? tag - 1 : undefined,
        facts: [
          ["square", `x ${x}, y ${y}`],
          ["strength", frame.board.strength[y][x]],
          ["production", production[y][x]],
        ],
      };
    },

    order([x, y, direction]) {
      const way = DIRECTIONS[direction];
      const text = direction === 0 ? "stay still" : way ? `move ${way}` : `direction ${direction}`;
      return { target: { x, y }, text, step: STEPS[way] };
    },
  };
}
