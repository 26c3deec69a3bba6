/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @type {(from: number, to: number, share: number) => number} */
export const lerp = (from, to, share) => from + (to - from) * share;

/** @type {(value: number, size: number) => number} */
export const wrap = (value, size) => ((value % size) + size) % size;

/**
 * The shortest signed way from one coordinate to another on a ring.
 * @type {(from: number, to: number, size: number) => number}
 */
export const ringStep = (from, to, size) => wrap(to - from + size / 2, size) - size / 2;

/** @type {(values: number[]) => number} */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * The largest value, but no less than `floor`, so that by default it can be divided by.
 * @type {(values: number[], floor?: number) => number}
 */
export const peak = (values, floor = 1) => values.reduce((most, value) => Math.max(most, value), floor);
