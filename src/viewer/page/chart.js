// The flame chart: choosing, zooming, panning and walking by pointer and keyboard.
import { choose, hasModifier, isMenuKey, showFrameMenu } from "./actions.js";
import { Channel, messageOf } from "./api.js";
import { draw, HEAD_PIXELS, layOut } from "./chart_picture.js";
import { clamp, fill, make } from "./dom.js";
import { onDoubleClick } from "./double_click.js";
import { PADDING, ROW_PIXELS } from "./flame_picture.js";
import * as format from "./format.js";
import { announce, hideTooltip, showToast, showTooltip } from "./overlays.js";
import { change, RANGE, removal, state } from "./state.js";
import { onThemeChange } from "./theme.js";
import { lookOf, MARKS, STATES, TimeBar } from "./time_bar.js";
import {
	chooseRange,
	idsOf,
	LEAST_DRAG_PIXELS,
	lengthText,
	panned,
	rangeAfterKey,
	rangeOf,
	threadParameters,
	timedParameters,
	timeText,
	withinTrace,
	zoomed,
} from "./time_window.js";

/** @typedef {import("./chart_picture.js").Box} Box */
/** @typedef {import("./chart_picture.js").Chart} Chart */
/** @typedef {import("./time_window.js").Range} Range */

// While a drag or the wheel moves the range, the page's state follows this often.
const FOLLOW_MS = 120;
// Moves that come closer together than this are one step for Back.
const GESTURE_MS = 600;
const LEVEL_STEP = 16;
const WHEEL_PIXELS_PER_DOUBLING = 150;

const canvas = make("canvas", {
	tabIndex: 0,
	role: "application",
	ariaLabel:
		"Flame chart. The arrow keys move, Enter zooms to a frame, plus and minus zoom, Shift and an arrow pan, and m opens the menu.",
});
const caption = make("p", "chart-thread");
const bar = new TimeBar(caption);
const spacer = make("div");
const absence = make("p", { className: "absence", role: "status" });
const scroller = make("div", "scroller", canvas, spacer, absence);
const element = make("div", "pane timed chart", bar.element, scroller);
const levelChannel = new Channel();

/** @type {import("./chart_picture.js").Layout | undefined} */
let layout;
/** @type {Range} what is drawn, which a gesture moves ahead of the reply */
let range = { start: 0, end: 1 };
/** @type {{level: number, time: number} | undefined} a place, so that it outlives the boxes */
let cursor;
/** @type {Box | undefined} */
let hovered;
/** @type {{x: number, y: number, range: Range, scrollTop: number, hasMoved: boolean} | undefined} */
let drag;
let followTimer = 0;
let lastMove = -Infinity;

/** @param {{level: number, time: number} | undefined} place */
const boxOf = (place) => place && layout?.levels[place.level]?.find(({ start, end }) => start <= place.time && place.time < end);
/** @param {number} x */
const timeAt = (x) => range.start + ((range.end - range.start) * (x - PADDING)) / (canvas.clientWidth - 2 * PADDING);
/** @param {Range} part */
const middleOf = ({ start, end }) => (start + end) / 2;
const topLevel = () => Math.floor(scroller.scrollTop / ROW_PIXELS);

/**
 * What is under the pointer, or else within a pixel of it, since a box may be narrower than that.
 * @template {Range} Item
 * @param {Item[] | undefined} items
 * @param {number} x
 */
function itemAt(items, x) {
	const within = (/** @type {number} */ slack) => {
		const [first, last] = [timeAt(x - slack), timeAt(x + slack)];
		return items?.find(({ start, end }) => start <= last && first < end);
	};
	return within(0) ?? within(1.5);
}

/** @param {MouseEvent} event */
function boxAt({ offsetX, offsetY }) {
	if (offsetY < HEAD_PIXELS) return undefined;
	return itemAt(layout?.levels[Math.floor((offsetY - HEAD_PIXELS + scroller.scrollTop) / ROW_PIXELS)], offsetX);
}

function redraw() {
	if (!layout || !scroller.clientHeight) return;
	canvas.style.height = `${scroller.clientHeight}px`;
	spacer.style.height = `${Math.max(0, HEAD_PIXELS + layout.chart.depth * ROW_PIXELS + PADDING - scroller.clientHeight)}px`;
	draw(canvas, layout, { range, scrollTop: scroller.scrollTop, hovered, cursor: boxOf(cursor) });
}

/**
 * Moves at once with the boxes at hand, while the right ones are on their way.
 * @param {Range} wanted
 * @param {boolean} isGesture it is one of many small moves
 */
function moveRange(wanted, isGesture = false) {
	if (!layout) return;
	const { chart } = layout;
	const follow = (/** @type {boolean} */ replace) => {
		clearTimeout(followTimer);
		followTimer = 0;
		chooseRange(chart, range, { replace });
	};
	const next = withinTrace(chart, wanted);
	if (Math.abs(next.start - range.start) + Math.abs(next.end - range.end) < (range.end - range.start) / 1e4) return;
	range = next;
	hideTooltip();
	redraw();
	if (!isGesture || performance.now() - lastMove > GESTURE_MS) follow(false);
	else followTimer ||= setTimeout(follow, FOLLOW_MS, true);
	lastMove = isGesture ? performance.now() : -Infinity;
}

/** @param {Range} part */
const zoomTo = (part) => moveRange(zoomed(part, 1.1));

/** @param {Box} box */
function moveTo(box) {
	// Going up and down keeps the time, so that the way back leads to the same box.
	const time = cursor && box.start <= cursor.time && cursor.time < box.end ? cursor.time : middleOf(box);
	cursor = { level: box.level, time };
	const top = box.level * ROW_PIXELS;
	scroller.scrollTop = clamp(scroller.scrollTop, top + HEAD_PIXELS + ROW_PIXELS - scroller.clientHeight, top);
	if (box.frame) choose(box.frame);
	redraw();
	announce(`${box.frame?.name ?? "Several functions"}, ${lengthText(box.end - box.start)} from ${timeText(box.start, range)} ms`);
}

/**
 * @param {Box} box
 * @param {import("./overlays.js").Point} point
 */
function openMenu(box, point) {
	moveTo(box);
	if (box.frame) showFrameMenu(point, box.frame, [{ label: "Zoom here", run: () => zoomTo(box) }]);
}

/**
 * @param {Range} part
 * @param {import("./chart_picture.js").Slice[]} slices
 */
function figuresOf({ start, end }, slices) {
	const sum = (/** @type {"samples" | "running" | "waiting" | "sampled"} */ name) =>
		slices.reduce((total, slice) => total + slice[name], 0);
	const isCut = start <= range.start + 1e-6 || end >= range.end - 1e-6;
	const states = STATES.filter(sum).map((name) => `${lengthText(sum(name))} ${layout && lookOf(layout.chart, name).words}`);
	return [
		make("p", {}, make("b", {}, lengthText(end - start)), isCut && " in view", ` · ${format.counted(sum("samples"), "sample")}`),
		make("p", "muted", `${timeText(start, range)} to ${timeText(end, range)} ms`),
		(sum("waiting") > 0 || layout?.chart.tells_waits) && make("p", "muted", states.join(", ")),
	];
}

/** @param {Box} box */
function describe(box) {
	const { frame, slices, time } = box;
	if (!frame) return [...figuresOf(box, slices), make("p", {}, "Several functions, each too short to see. Zoom in.")];
	const share = time / slices.reduce((total, { running, waiting, sampled }) => total + running + waiting + sampled, 0);
	return [
		...figuresOf(box, slices),
		share < 0.995 && make("p", {}, `On the stack for about ${Math.round(100 * share)}% of it. Zoom in for the rest.`),
		make("p", "name", frame.short ?? frame.name),
		make("p", "muted", [frame.module, frame.kind !== "user" && frame.kind].filter(Boolean).join(" · ")),
	];
}

/** @param {Box | undefined} box */
function hover(box) {
	if (!box) hideTooltip();
	if (box === hovered) return;
	hovered = box;
	redraw();
}

canvas.addEventListener("pointerdown", (event) => {
	if (event.button) return;
	canvas.setPointerCapture(event.pointerId);
	drag = { x: event.x, y: event.y, range, scrollTop: scroller.scrollTop, hasMoved: false };
});
canvas.addEventListener("pointermove", (event) => {
	if (drag && event.buttons && (drag.hasMoved ||= Math.hypot(event.x - drag.x, event.y - drag.y) >= LEAST_DRAG_PIXELS)) {
		scroller.scrollTop = drag.scrollTop + drag.y - event.y;
		moveRange(panned(drag.range, (drag.x - event.x) / (canvas.clientWidth - 2 * PADDING)), true);
		return;
	}
	const box = boxAt(event);
	const slice = event.offsetY < HEAD_PIXELS && itemAt(layout?.slices, event.offsetX);
	hover(box);
	if (box) showTooltip(event, ...describe(box));
	else if (slice) showTooltip(event, ...figuresOf(slice, [slice]));
});
canvas.addEventListener("pointerleave", () => hover(undefined));
canvas.addEventListener("click", (event) => {
	if (drag?.hasMoved) return;
	const box = boxAt(event);
	const time = timeAt(event.offsetX);
	cursor = box && { level: box.level, time };
	onDoubleClick(() => {
		drag = undefined;
		// A box that fills the view already, such as a mixed one, still leads further in.
		if (box && box.end - box.start < 0.8 * (range.end - range.start)) zoomTo(box);
		else moveRange(zoomed(range, 1 / 4, time));
	});
	if (box) moveTo(box);
	else change({ function: null }, { replace: true });
	redraw();
});
canvas.addEventListener("contextmenu", (event) => {
	const box = boxAt(event);
	if (!box?.frame) return;
	event.preventDefault();
	openMenu(box, event);
});
canvas.addEventListener(
	"wheel",
	(event) => {
		const { deltaX, deltaY, shiftKey } = event;
		// A pinch comes as the wheel with Ctrl.
		if (event.ctrlKey || event.metaKey)
			moveRange(zoomed(range, 2 ** (deltaY / WHEEL_PIXELS_PER_DOUBLING), timeAt(event.offsetX)), true);
		else if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
			moveRange(panned(range, (deltaX || deltaY) / canvas.clientWidth), true);
		else return;
		event.preventDefault();
	},
	{ passive: false },
);

/**
 * @param {Box} box
 * @param {string} key
 */
function neighbourOf(box, key) {
	const level = layout?.levels[box.level] ?? [];
	const time = cursor?.time ?? middleOf(box);
	const child = layout?.levels[box.level + 1]?.find(({ start }) => start >= box.start && start < box.end);
	return {
		ArrowUp: boxOf({ level: box.level - 1, time }) ?? box,
		ArrowDown: boxOf({ level: box.level + 1, time }) ?? child ?? box,
		ArrowLeft: level[level.indexOf(box) - 1] ?? box,
		ArrowRight: level[level.indexOf(box) + 1] ?? box,
	}[key];
}

canvas.addEventListener("keydown", (event) => {
	if (!layout || hasModifier(event)) return;
	const current = boxOf(cursor);
	const box = current ?? layout.levels[topLevel()]?.[0];
	const moved = rangeAfterKey(event, range, current && cursor?.time);
	const neighbour = box && neighbourOf(box, event.key);
	if (moved) moveRange(moved, event.repeat);
	else if (neighbour) moveTo(current ? neighbour : box);
	else if (event.key === "Enter" && box) zoomTo(box);
	else if (event.key === "Escape" && RANGE.some((name) => state.has(name))) change(removal(RANGE));
	else if (isMenuKey(event) && box) {
		const { left, top, width } = canvas.getBoundingClientRect();
		const x = left + (width * (box.start - range.start)) / (range.end - range.start);
		openMenu(box, { x, y: top + HEAD_PIXELS + (box.level + 1) * ROW_PIXELS - scroller.scrollTop });
	} else return;
	event.preventDefault();
});

// What --fold-percent folds depends on the thread and the range.
const query = () =>
	`chart?${timedParameters({ ...threadParameters(), search: state.get("search") }, state.has("fold-percent"))}`;

function levelParameters() {
	const first = Math.max(0, topLevel() - 1);
	const rows = Math.ceil(innerHeight / ROW_PIXELS) + LEVEL_STEP;
	return new URLSearchParams({ first: String(first - (first % LEVEL_STEP)), rows: String(rows) });
}

function loadVisibleLevels() {
	if (!layout || element.hidden) return;
	const { first, levels, depth } = layout.chart;
	const end = Math.min(topLevel() + Math.ceil(scroller.clientHeight / ROW_PIXELS), depth);
	if (Math.max(0, topLevel() - 1) < first || end > first + levels.length)
		levelChannel.load(`${query()}&${levelParameters()}`, showChart).catch((error) => showToast(messageOf(error)));
}

/** @param {Chart} chart */
function showChart(chart) {
	const { thread, threads } = chart;
	const { slices } = (layout = layOut(chart));
	hovered = undefined;
	if (!followTimer) range = rangeOf(chart);
	bar.keeps = threads > 1 && typeof thread?.tid === "number" && !thread.is_chosen ? { tid: String(thread.tid) } : {};
	const marks = MARKS.filter((mark) => (mark === "paused" ? chart.paused : slices.some((slice) => slice[mark])));
	bar.show(chart, layout.levels.flat().every(({ frame }) => frame) ? marks : [...marks, "mixed"]);
	fill(
		caption,
		thread && make("b", {}, thread.name),
		thread && make("span", "muted", ` ${idsOf(thread)}`),
		thread && !thread.is_chosen && threads > 1 && make("span", "muted", ` · the busiest of ${format.number(threads)} threads`),
	);
	scroller.classList.toggle("is-empty", !slices.length);
	fill(absence, chart.has_times ? "The thread has no samples here." : "This input has no times, so it has no chart.");
	redraw();
	loadVisibleLevels();
}

scroller.addEventListener("scroll", () => {
	hover(undefined);
	redraw();
	loadVisibleLevels();
});
new ResizeObserver(redraw).observe(scroller);
onThemeChange(redraw);

/** @type {import("./main.js").View<Chart>} */
export const chartView = {
	title: "Chart",
	tools: ["search-tool"],
	showsTime: true,
	element,
	focus: () => bar.element.contains(document.activeElement) || canvas.focus({ preventScroll: true }),
	query,
	hints: levelParameters,
	show(chart) {
		levelChannel.cancel();
		showChart(chart);
	},
	update: redraw,
};
