/** Turns a mouse or fingers into drags, zooms and taps, in the device's pixels. */

const TAP_SLOP = 5;

/**
 * @param {HTMLElement} surface
 * @param {{
 *   drag: (right: number, down: number) => void,
 *   zoom: (factor: number, x: number, y: number) => void,
 *   tap: (x: number, y: number) => void,
 * }} on
 */
export function watchGestures(surface, on) {
  /** @type {Map<number, [number, number]>} */
  const pointers = new Map();
  let travelled = 0;

  /** @type {(event: MouseEvent) => [number, number]} */
  const place = ({ clientX, clientY }) => {
    const { left, top } = surface.getBoundingClientRect();
    return [(clientX - left) * devicePixelRatio, (clientY - top) * devicePixelRatio];
  };

  surface.onpointerdown = (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, place(event));
  };
  surface.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    const now = place(event);
    if (!before) return;
    pointers.set(event.pointerId, now);
    const [right, down] = [now[0] - before[0], now[1] - before[1]];
    travelled += Math.hypot(right, down) / devicePixelRatio;
    const other = [...pointers.values()].find((pointer) => pointer !== now);
    if (other) {
      const [was, is] = [before, now].map(([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1);
      on.zoom(is / was, (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
    }
    if (travelled > TAP_SLOP) on.drag(right / pointers.size, down / pointers.size);
  };
  surface.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travelled <= TAP_SLOP) on.tap(...place(event));
  };
  surface.onpointercancel = (event) => pointers.delete(event.pointerId);
  surface.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    on.zoom(Math.exp(-pixels / (event.ctrlKey ? 120 : 500)), ...place(event));
  };
}
