// The stretch of time that the lanes and the chart show, which is the page's range: its axis, and
// the ways to move it.
import { hasModifier } from "./actions.js";
import { clamp } from "./dom.js";
import * as format from "./format.js";
import { change, pick, RANGE, state, VIEW_PARAMETERS } from "./state.js";
import { themeColor } from "./theme.js";

/**
 * @typedef {{start: number, end: number}} Range in milliseconds
 * @typedef {import("./api.js").Reply & {has_times: boolean, duration_ms: number,
 *   from_ms: number, to_ms: number}} Timed
 * @typedef {{name: string, process?: string, pid: number | null, tid?: number | null, lane?: number}} Thread
 */

export const AXIS_PIXELS = 20;
export const LEAST_DRAG_PIXELS = 4;
const TICKS_ON_TOP = { top: 4, length: AXIS_PIXELS - 4, middle: AXIS_PIXELS / 2 + 1 };
const LEAST_SPAN_MS = 0.001;
const PIXELS_PER_PART = 2;
// Requests round the width up to this, so that not every resize needs one.
const WIDTH_STEP = 100;

/**
 * The thread and the range are left out of the server's view, so that a change of them needs no new one.
 * @param {Record<string, string | number | null | false>} more
 * @param {boolean} [selects] puts them in all the same
 */
export function timedParameters(more, selects = false) {
	const names = VIEW_PARAMETERS.filter((name) => selects || !["tid", ...RANGE].includes(name));
	const width = Math.ceil(innerWidth / PIXELS_PER_PART / WIDTH_STEP) * WIDTH_STEP;
	return pick(names, { from: state.get("start"), to: state.get("end"), width, ...more });
}

export const threadParameters = () => ({ thread: state.getAll("tid").join(","), lane: state.get("lane") });

/** @param {Timed} reply */
export const rangeOf = (reply) => ({ start: reply.from_ms, end: reply.to_ms });

/**
 * The nearest range that lies within the trace.
 * @param {Timed} reply
 * @param {Range} range
 */
export function withinTrace({ duration_ms }, { start, end }) {
	const span = Math.min(Math.max(end - start, LEAST_SPAN_MS), duration_ms);
	const first = clamp((start + end - span) / 2, 0, duration_ms - span);
	return { start: first, end: first + span };
}

/**
 * With no more digits than a pixel can mean.
 * @param {number} time
 * @param {Range} range
 */
const rounded = (time, { start, end }) =>
	Number(time.toFixed(clamp(Math.ceil(-Math.log10((end - start) / 2000)), 0, 6)));

/**
 * @param {Timed} reply
 * @param {Range} wanted
 * @param {{replace?: boolean}} [how]
 */
export function chooseRange(reply, wanted, how) {
	const range = withinTrace(reply, wanted);
	const [start, end] = [rounded(range.start, range), rounded(range.end, range)];
	const reachesEnd = end >= rounded(reply.duration_ms, range);
	change({ start: start > 0 ? String(start) : null, end: reachesEnd ? null : String(end) }, how);
}

/**
 * @param {Range} range
 * @param {number} factor below 1 zooms in
 * @param {number} fixed the time that stays in its place
 */
export function zoomed({ start, end }, factor, fixed = (start + end) / 2) {
	const bounded = Math.max(factor, LEAST_SPAN_MS / (end - start));
	return { start: fixed + (start - fixed) * bounded, end: fixed + (end - fixed) * bounded };
}

/**
 * @param {Range} range
 * @param {number} part of its length
 */
export const panned = ({ start, end }, part) => ({ start: start + part * (end - start), end: end + part * (end - start) });

/**
 * Where a key takes the range, if it is one of those that do.
 * @param {KeyboardEvent} event
 * @param {Range} range
 * @param {number} [fixed]
 */
export function rangeAfterKey(event, range, fixed) {
	if (hasModifier(event)) return undefined;
	const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
	if (["+", "=", "w"].includes(key)) return zoomed(range, 1 / 2, fixed);
	if (["-", "s"].includes(key)) return zoomed(range, 2, fixed);
	if (["Shift+ArrowLeft", "a"].includes(key)) return panned(range, -1 / 4);
	return ["Shift+ArrowRight", "d"].includes(key) ? panned(range, 1 / 4) : undefined;
}

const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** @param {number} ms */
export const lengthText = (ms) =>
	ms >= 10000 ? `${brief.format(ms / 1000)} s` : ms >= 1 ? `${brief.format(ms)} ms` : `${brief.format(ms * 1000)} µs`;

/**
 * @param {number} time
 * @param {Range} range
 */
export const timeText = (time, range) => exact.format(rounded(time, range));

/** @param {Thread} thread */
export const idsOf = ({ pid, tid }) => [...new Set([pid, tid])].filter((id) => typeof id === "number").join("/");

/**
 * Ticks at round times, each with its label to its right.
 * @param {CanvasRenderingContext2D} context
 * @param {Range} range
 * @param {number} left
 * @param {number} width
 * @param {{top: number, length: number, middle: number}} ticks their top and length, and the middle of their labels
 */
export function drawAxis(context, { start, end }, left, width, { top, length, middle } = TICKS_ON_TOP) {
	const longest = context.measureText(`${timeText(end, { start, end })}0 ms`).width;
	const least = ((end - start) * Math.max(longest + 12, 80)) / width;
	const power = 10 ** Math.floor(Math.log10(least));
	const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
	for (let count = 0; count < width; count++) {
		const time = (Math.ceil(start / step) + count) * step;
		if (!(time < end)) break;
		const x = Math.round(left + (width * (time - start)) / (end - start));
		const label = step >= 500 ? `${format.number(time / 1000)} s` : `${exact.format(time)} ms`;
		context.fillStyle = themeColor("edge");
		context.fillRect(x, top, 1, length);
		context.fillStyle = themeColor("muted");
		if (x + 4 + context.measureText(label).width < left + width) context.fillText(label, x + 4, middle);
	}
}
