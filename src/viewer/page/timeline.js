// Activity over the whole trace. Dragging across it chooses the time range.
import { hasModifier } from "./actions.js";
import { Channel } from "./api.js";
import { byId, clamp, find, make, startDrawing } from "./dom.js";
import { hideTooltip, showTooltip } from "./overlays.js";
import { change, millisecondsOf, pick, RANGE, removal, state, VIEW_PARAMETERS } from "./state.js";
import { onThemeChange, themeColor } from "./theme.js";
import { drawAxis, LEAST_DRAG_PIXELS } from "./time_window.js";

/**
 * @typedef {import("./api.js").Reply & {duration_ms: number, parts: number[], parts_before?: number[],
 *   running_parts?: number[], waiting_parts?: number[], function_parts?: number[]}} Timeline
 * @typedef {import("./time_window.js").Range} Range
 */

const AXIS_PIXELS = 16;
const GRIP_PIXELS = 6;
const PARTS = 400;

const canvas = find("timeline", HTMLCanvasElement);
const channel = new Channel(canvas);
/** @type {Timeline | undefined} */
let timeline;
/** @type {{anchor: number, x: number, range?: Range} | undefined} */
let drag;

const duration = () => timeline?.duration_ms || 1;
/** @param {number} time */
const xOf = (time) => (canvas.clientWidth * time) / duration();
/** @param {PointerEvent} event */
const timeAt = (event) => duration() * clamp(event.offsetX / canvas.clientWidth, 0, 1);

/** @returns {Range | undefined} */
function chosenRange() {
	if (!RANGE.some((name) => state.has(name))) return undefined;
	return { start: Number(millisecondsOf("start")), end: Number(millisecondsOf("end") || duration()) };
}

/**
 * With no more digits than a drag can mean.
 * @param {number} time
 * @param {number} span
 */
const rounded = (time, span = duration()) =>
	String(Number(time.toFixed(clamp(Math.ceil(-Math.log10(span / 1000)), 0, 3))));

/**
 * @param {Range} range
 * @param {{replace?: boolean}} [how]
 */
function chooseRange({ start, end }, how) {
	const span = Math.min(duration(), 10 * (end - start));
	change({ start: start > 0 ? rounded(start, span) : null, end: end < duration() ? rounded(end, span) : null }, how);
}

function draw() {
	if (!timeline || !canvas.clientWidth) return;
	const context = startDrawing(canvas);
	const width = canvas.clientWidth;
	const floor = canvas.clientHeight - AXIS_PIXELS;
	const { parts, running_parts, waiting_parts, function_parts } = timeline;
	const before = timeline.unit_before === timeline.unit ? timeline.parts_before : undefined;
	const highest = Math.max(...parts, ...(before ?? []), 1);
	/** @param {number[]} values */
	const outline = (values) => {
		const path = new Path2D(`M0 ${floor}`);
		values.forEach((value, index) => {
			const y = floor - (value && Math.max(1, ((floor - 4) * value) / highest));
			path.lineTo((width * index) / values.length, y);
			path.lineTo((width * (index + 1)) / values.length, y);
		});
		path.lineTo(width, floor);
		return path;
	};
	context.fillStyle = themeColor("surface");
	context.fillRect(0, 0, width, floor);
	context.fillStyle = themeColor(function_parts ? "edge" : waiting_parts ? "waiting" : "activity");
	context.fill(outline(parts));
	// Wall time is nearly level, so its shape is in the part that did not wait.
	if (running_parts && waiting_parts && !function_parts) {
		context.fillStyle = themeColor("unknown");
		context.fill(outline(parts.map((all, index) => all - waiting_parts[index])));
		context.fillStyle = themeColor("activity");
		context.fill(outline(running_parts));
	}
	// In wall time, blue would say that the function waited.
	context.fillStyle = themeColor(waiting_parts ? "muted" : "accent");
	if (function_parts) context.fill(outline(function_parts));
	context.strokeStyle = themeColor("muted");
	if (before) context.stroke(outline(before));

	const range = drag?.range ?? chosenRange();
	if (range) {
		const [left, right] = [range.start, range.end].map((time) => clamp(Math.round(xOf(time)), 1, width - 1));
		context.fillStyle = themeColor("chrome");
		context.globalAlpha = 0.72;
		context.fillRect(0, 0, left, floor);
		context.fillRect(right, 0, width - right, floor);
		context.globalAlpha = 1;
		context.fillStyle = themeColor("accent");
		for (const x of [left, right]) {
			context.fillRect(x - 1, 0, 2, floor);
			context.fillRect(x - 3, floor / 2 - 8, 6, 16);
		}
	}
	context.strokeStyle = themeColor("line");
	context.strokeRect(0.5, 0.5, width - 1, floor);
	drawAxis(context, { start: 0, end: duration() }, 0, width, { top: floor, length: 6, middle: floor + AXIS_PIXELS / 2 + 1 });
}

/**
 * If the pointer is on one end of the range, the other end.
 * @param {PointerEvent} event
 */
function oppositeEnd({ offsetX }) {
	const range = chosenRange();
	if (range && Math.abs(offsetX - xOf(range.start)) < GRIP_PIXELS) return range.end;
	return range && Math.abs(offsetX - xOf(range.end)) < GRIP_PIXELS ? range.start : undefined;
}

canvas.addEventListener("pointerdown", (event) => {
	if (event.button || !timeline) return;
	canvas.setPointerCapture(event.pointerId);
	drag = { anchor: oppositeEnd(event) ?? timeAt(event), x: event.offsetX };
});
canvas.addEventListener("pointermove", (event) => {
	if (!timeline) return;
	const time = timeAt(event);
	if (drag && (drag.range || Math.abs(event.offsetX - drag.x) >= LEAST_DRAG_PIXELS))
		drag.range = { start: Math.min(drag.anchor, time), end: Math.max(drag.anchor, time) };
	const range = drag?.range;
	canvas.style.cursor = range || oppositeEnd(event) !== undefined ? "ew-resize" : "";
	const text = range ? `${rounded(range.start)} to ${rounded(range.end)} ms` : `${rounded(time)} ms`;
	const hint = range ? `${rounded(range.end - range.start)} ms long` : "Drag to choose a range";
	showTooltip(event, make("b", {}, text), make("p", "muted", hint));
	if (range) draw();
});
canvas.addEventListener("pointerup", () => {
	const range = drag?.range;
	drag = undefined;
	if (range) chooseRange(range);
});
canvas.addEventListener("pointercancel", () => {
	drag = undefined;
	draw();
});
canvas.addEventListener("pointerleave", hideTooltip);
canvas.addEventListener("dblclick", () => change(removal(RANGE)));
canvas.addEventListener("keydown", (event) => {
	const { start, end } = chosenRange() ?? { start: 0, end: duration() };
	const quarter = (end - start) / 4;
	const [earlier, later] = [Math.min(quarter, start), Math.min(quarter, duration() - end)];
	const narrower = { start: start + quarter, end: end - quarter };
	const range = {
		ArrowLeft: { start: start - earlier, end: end - earlier },
		ArrowRight: { start: start + later, end: end + later },
		"+": narrower,
		"=": narrower,
		"-": { start: start - 2 * quarter, end: end + 2 * quarter },
		Escape: { start: 0, end: duration() },
	}[event.key];
	if (!range || hasModifier(event)) return;
	event.preventDefault();
	chooseRange(range, { replace: event.repeat });
});
new ResizeObserver(draw).observe(canvas);
onThemeChange(draw);

function query() {
	const names = VIEW_PARAMETERS.filter((name) => !RANGE.includes(name));
	return `timeline?${pick([...names, "function"], { width: PARTS })}`;
}

export function updateTimeline() {
	channel.expect(query());
	draw();
}

export function loadTimeline() {
	return channel.load(query(), (/** @type {Timeline} */ reply) => {
		timeline = reply;
		canvas.hidden = byId("range").hidden = !reply.parts.length;
		draw();
	});
}
