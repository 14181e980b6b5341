// Where the boxes of a flame chart go, and how they are drawn. The root is on top.
import { isChosen } from "./actions.js";
import { clamp, startDrawing } from "./dom.js";
import { BOX_PIXELS, drawOutline, PADDING, ROW_PIXELS, startLabels, TEXT_ON_COLOR } from "./flame_picture.js";
import { isDark, themeColor } from "./theme.js";
import { drawPauses, lookOf, STATES } from "./time_bar.js";
import { AXIS_PIXELS, drawAxis } from "./time_window.js";

/**
 * @typedef {import("./time_window.js").Range} Range
 * @typedef {import("./api.js").Frame} Frame
 * @typedef {import("./time_window.js").Timed & {thread?: import("./time_window.js").Thread & {is_chosen: boolean},
 *   threads: number, paused?: number[], depth: number, first: number, slices: number[][],
 *   levels: [number | null, number, number, number][][], frames: Frame[]}} Chart
 * @typedef {Range & {samples: number, running: number, waiting: number, sampled: number}} Slice
 * @typedef {Range & {frame?: Frame, level: number, slices: Slice[], time: number}} Box without a frame if it is mixed
 * @typedef {{chart: Chart, slices: Slice[], levels: Box[][]}} Layout
 */

const STRIP_PIXELS = 14;
export const HEAD_PIXELS = AXIS_PIXELS + STRIP_PIXELS + 4;
const NS_PER_MS = 1e6;

/**
 * @param {Chart} chart
 * @returns {Layout} whose levels have holes where the reply has none
 */
export function layOut(chart) {
	const slices = chart.slices.map(([start, end, samples, running, waiting, sampled]) => ({
		start: chart.from_ms + start / NS_PER_MS,
		end: chart.from_ms + end / NS_PER_MS,
		samples,
		running: running / NS_PER_MS,
		waiting: waiting / NS_PER_MS,
		sampled: sampled / NS_PER_MS,
	}));
	/** @type {Box[][]} */
	const levels = [];
	chart.levels.forEach((boxes, index) => {
		const level = chart.first + index;
		levels[level] = boxes.map(([frame, first, count, time]) => ({
			frame: frame === null ? undefined : chart.frames[frame],
			level,
			slices: slices.slice(first, first + count),
			start: slices[first].start,
			end: slices[first + count - 1].end,
			time: time / NS_PER_MS,
		}));
	});
	return { chart, slices, levels };
}

/**
 * The strip beneath the axis has the samples themselves, set apart where they are wide enough.
 * @param {CanvasRenderingContext2D} context
 * @param {Chart} chart
 * @param {Slice[]} slices
 * @param {(time: number) => number} xOf
 */
function drawStrip(context, chart, slices, xOf) {
	for (const slice of slices) {
		const x = xOf(slice.start);
		const span = xOf(slice.end) - x;
		let bottom = AXIS_PIXELS + STRIP_PIXELS;
		for (const name of STATES) {
			if (!slice[name]) continue;
			const height = Math.min(Math.max((STRIP_PIXELS * slice[name]) / (slice.end - slice.start), 2), bottom - AXIS_PIXELS);
			bottom -= height;
			context.fillStyle = themeColor(lookOf(chart, name).color);
			context.fillRect(x, bottom, span > 5 && slice.samples === 1 ? span - 1 : Math.max(span, 0.5), height);
		}
	}
}

/**
 * Colours the parts of a box in which its thread mostly waited, or in which its state is mostly not known.
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {(time: number) => number} xOf
 * @param {{y: number, right: number}} bounds
 */
function drawStates(context, { frame, slices }, xOf, { y, right }) {
	if (!frame?.wait_color || frame.matches === false) return;
	for (const { start, end, running, waiting, sampled } of slices) {
		if (running >= Math.max(waiting, sampled)) continue;
		context.fillStyle = waiting >= sampled ? frame.wait_color : themeColor("unknown");
		context.fillRect(xOf(start), y, Math.min(xOf(end), right) - xOf(start), BOX_PIXELS);
	}
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Layout} layout
 * @param {{range: Range, scrollTop: number, hovered?: Box, cursor?: Box}} scene
 */
export function draw(canvas, { chart, slices, levels }, { range, scrollTop, hovered, cursor }) {
	const context = startDrawing(canvas);
	const axisFont = context.font;
	const [width, height] = [canvas.clientWidth, canvas.clientHeight];
	const inner = width - 2 * PADDING;
	/** @param {number} time */
	const partOf = (time) => (time - range.start) / (range.end - range.start);
	/** @param {number} time */
	const xOf = (time) => Math.round((PADDING + inner * clamp(partOf(time), 0, 1)) * devicePixelRatio) / devicePixelRatio;
	const drawLabel = startLabels(context);
	const [muted, ground, mixed] = ["muted", "line", "mixed"].map(themeColor);

	const first = Math.floor(scrollTop / ROW_PIXELS);
	for (const box of levels.slice(first, first + height / ROW_PIXELS + 2).flat()) {
		if (box.end <= range.start || box.start >= range.end) continue;
		const { frame } = box;
		const x = xOf(box.start);
		const span = Math.max(xOf(box.end) - x, 1 / devicePixelRatio);
		const size = span > 3 ? span - 1 : span;
		const y = HEAD_PIXELS + box.level * ROW_PIXELS - scrollTop;
		const isPlain = !frame || frame.matches === false;
		context.fillStyle = !frame ? mixed : isPlain ? ground : (frame.color ?? ground);
		context.fillRect(x, y, size, BOX_PIXELS);
		drawStates(context, box, xOf, { y, right: x + size });
		drawOutline(context, box === cursor ? 2 : box === hovered || (frame && isChosen(frame)) ? 1 : 0, x, y, size);
		context.fillStyle = isPlain ? muted : TEXT_ON_COLOR;
		if (frame) drawLabel(frame, x, y, size);
	}
	if (isDark()) {
		// Full colours glare on a dark page.
		context.fillStyle = themeColor("surface");
		context.globalAlpha = 0.1;
		context.fillRect(0, 0, width, height);
		context.globalAlpha = 1;
	}

	context.clearRect(0, 0, width, HEAD_PIXELS);
	context.font = axisFont;
	drawAxis(context, range, PADDING, inner);
	drawStrip(context, chart, slices, xOf);
	const left = PADDING + inner * partOf(chart.from_ms);
	const area = { left, top: AXIS_PIXELS - 4, width: PADDING + inner * partOf(chart.to_ms) - left, height: 3 };
	drawPauses(context, themeColor("paused"), chart.paused, area);
}
