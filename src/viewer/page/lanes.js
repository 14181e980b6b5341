// A lane for each thread. Only the page of lanes around the visible ones is loaded and drawn.
import { hasModifier } from "./actions.js";
import { Channel, messageOf } from "./api.js";
import { clamp, fill, make, startDrawing } from "./dom.js";
import { onDoubleClick } from "./double_click.js";
import * as format from "./format.js";
import { describeLane, drawLane, isChosenLane, LANE_PIXELS, makeLane } from "./lane.js";
import { hideTooltip, showToast, showTooltip } from "./overlays.js";
import { change, state } from "./state.js";
import { onThemeChange } from "./theme.js";
import { MARKS, TimeBar } from "./time_bar.js";
import {
	AXIS_PIXELS,
	chooseRange,
	drawAxis,
	LEAST_DRAG_PIXELS,
	lengthText,
	rangeAfterKey,
	rangeOf,
	threadParameters,
	timedParameters,
	timeText,
} from "./time_window.js";

/** @typedef {import("./lane.js").Lane} Lane */
/** @typedef {import("./lane.js").Lanes} Lanes */

// So many lanes above and below the visible ones are loaded too.
const SPARE_LANES = 20;
const TO_CHART = { view: "chart", find: null };
const ORDERS = { "": "weight", running: "running", waiting: "waiting", start: "start" };

const order = make("select", { id: "order" }, ...Object.entries(ORDERS).map(([value, text]) => make("option", { value }, text)));
const bar = new TimeBar(make("label", {}, "Order by", order));
const heading = make("span", "lane-label muted");
const axis = make("canvas");
const list = make("div", {
	className: "lane-list",
	tabIndex: 0,
	role: "listbox",
	ariaLabel: "Threads. The arrow keys move, Space chooses one, Enter opens its chart, and plus and minus zoom.",
});
const band = make("div", { className: "band", hidden: true });
const absence = make("p", { className: "absence", role: "status" });
const scroller = make("div", "scroller", make("div", "axis", heading, axis), list, absence);
const element = make("div", "pane timed lanes", bar.element, scroller, band);
const pageChannel = new Channel();

/** @type {Lanes | undefined} */
let shown;
let shownThread = "";
let shownClosed = state.get("closed");
let cursor = 0;
/** @type {{x: number, place: number, isRange: boolean} | undefined} */
let drag;

const visibleLanes = () => Math.ceil(innerHeight / LANE_PIXELS);
const topLane = () => Math.floor(scroller.scrollTop / LANE_PIXELS);
const threadKey = () => Object.values(threadParameters()).join();
/** @param {number} place */
const laneAt = (place) => shown?.lanes[place - shown.first];
/** @param {MouseEvent} event */
const placeAt = ({ y }) =>
	y < axis.getBoundingClientRect().bottom ? -1 : Math.floor((y - list.getBoundingClientRect().top) / LANE_PIXELS);

/** @param {number} x in the window */
function partAt(x) {
	const { left, width } = axis.getBoundingClientRect();
	return (x - left) / width;
}

/**
 * @param {Lanes} reply
 * @param {number} x
 */
const timeAt = (reply, x) => reply.from_ms + (reply.to_ms - reply.from_ms) * clamp(partAt(x), 0, 1);

const query = () =>
	`lanes?${timedParameters({ find: state.get("find"), order: state.get("order"), closed: state.get("closed") })}`;

/** @param {boolean} reveals the page is to be that of the chosen thread */
function pageParameters(reveals) {
	const first = Math.max(0, topLane() - SPARE_LANES);
	const page = { first: first - (first % SPARE_LANES), rows: visibleLanes() + 3 * SPARE_LANES };
	const given = Object.entries({ ...page, ...(reveals && threadParameters()) }).filter(([, value]) => value);
	return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

/** @param {boolean} reveals */
function loadPage(reveals) {
	pageChannel.load(`${query()}&${pageParameters(reveals)}`, showPage).catch((error) => showToast(messageOf(error)));
}

function loadVisibleLanes() {
	if (!shown || element.hidden) return;
	const end = Math.min(topLane() + Math.ceil(scroller.clientHeight / LANE_PIXELS), shown.count);
	if (topLane() < shown.first || end > shown.first + shown.lanes.length) loadPage(false);
}

function draw() {
	if (!shown || !axis.clientWidth) return;
	drawAxis(startDrawing(axis), rangeOf(shown), 0, axis.clientWidth);
	const size = { width: axis.clientWidth, height: LANE_PIXELS };
	for (const [index, lane] of shown.lanes.entries()) drawLane(list.children[index], shown, lane, size);
}

function markLanes() {
	shown?.lanes.forEach((lane, index) => {
		list.children[index].ariaSelected = String(isChosenLane(lane));
		list.children[index].classList.toggle("cursor", lane === laneAt(cursor));
	});
	if (laneAt(cursor)) list.setAttribute("aria-activedescendant", `lane-${cursor}`);
	else list.removeAttribute("aria-activedescendant");
}

/** @param {number} place */
function moveTo(place) {
	cursor = clamp(place, 0, (shown?.count ?? 0) - 1);
	const top = cursor * LANE_PIXELS;
	scroller.scrollTop = clamp(scroller.scrollTop, top + LANE_PIXELS + AXIS_PIXELS - scroller.clientHeight, top);
	markLanes();
}

/** @param {Lanes} reply */
function showPage(reply) {
	shown = reply;
	// The server tells a process's pauses once in each page.
	for (const [index, lane] of reply.lanes.entries()) if (!lane.opens_process) lane.paused = reply.lanes[index - 1].paused;
	const marks = MARKS.filter((mark) => reply.lanes.some((lane) => lane[mark]));
	bar.show(reply, marks);
	fill(heading, make("span", "name-text", format.counted(reply.threads, "thread")), make("span", "weight", format.unitOf(reply)));
	fill(list, ...reply.lanes.map((lane, index) => makeLane(reply, lane, reply.first + index)));
	list.style.height = `${reply.count * LANE_PIXELS}px`;
	scroller.classList.toggle("is-empty", !reply.count);
	fill(absence, reply.has_times ? "No thread has that in its name or its ids." : "This input has no times, so it has no lanes.");
	cursor = clamp(cursor, 0, reply.count - 1);
	if (reply.chosen !== undefined) moveTo(reply.chosen);
	markLanes();
	draw();
	loadVisibleLanes();
}

/**
 * A process opens or closes, and a thread is chosen.
 * @param {Lane} lane
 * @param {import("./state.js").Changes} [more]
 */
function activate(lane, more) {
	if (lane.kind === "thread") return change({ tid: String(lane.tid ?? ""), lane: String(lane.lane ?? ""), ...more });
	const [pid, closed] = [String(lane.pid ?? ""), state.get("closed")?.split(",") ?? []];
	const next = closed.includes(pid) ? closed.filter((other) => other !== pid) : [...closed, pid];
	change({ closed: next.filter(Boolean).join(",") }, { replace: true });
}

function endDrag() {
	drag = undefined;
	band.hidden = true;
	hideTooltip();
}

/**
 * @param {Lanes} reply
 * @param {number[]} ends the pointer's places
 */
function rangeBetween(reply, ends) {
	return { start: timeAt(reply, Math.min(...ends)), end: timeAt(reply, Math.max(...ends)) };
}

scroller.addEventListener("pointerdown", (event) => {
	if (event.button || event.target === scroller) return;
	drag = { x: event.x, place: placeAt(event), isRange: false };
});
scroller.addEventListener("pointermove", (event) => {
	if (!shown) return;
	if (!event.buttons) drag = undefined;
	if (drag && partAt(drag.x) >= 0 && Math.abs(event.x - drag.x) >= LEAST_DRAG_PIXELS) {
		drag.isRange = true;
		scroller.setPointerCapture(event.pointerId);
	}
	const whole = rangeOf(shown);
	const lane = laneAt(placeAt(event));
	if (drag?.isRange) {
		const { start, end } = rangeBetween(shown, [drag.x, event.x]);
		const scale = axis.clientWidth / (whole.end - whole.start);
		const left = axis.getBoundingClientRect().left - element.getBoundingClientRect().left;
		band.hidden = false;
		Object.assign(band.style, {
			top: `${scroller.offsetTop}px`,
			left: `${left + (start - whole.start) * scale}px`,
			width: `${(end - start) * scale}px`,
		});
		const text = `${timeText(start, whole)} to ${timeText(end, whole)} ms`;
		showTooltip(event, make("b", {}, text), make("p", "muted", `${lengthText(end - start)} long`));
	} else if (lane) showTooltip(event, ...describeLane(shown, lane, partAt(event.x)));
	else hideTooltip();
});
scroller.addEventListener("pointerup", (event) => {
	const ended = drag;
	endDrag();
	if (!ended || !shown) return;
	if (ended.isRange) {
		if (Math.abs(event.x - ended.x) >= LEAST_DRAG_PIXELS) chooseRange(shown, rangeBetween(shown, [ended.x, event.x]));
		return;
	}
	const lane = laneAt(ended.place);
	if (!lane) return;
	moveTo(ended.place);
	activate(lane);
	if (lane.kind === "thread") onDoubleClick(() => activate(lane, TO_CHART));
});
scroller.addEventListener("pointercancel", endDrag);
scroller.addEventListener("pointerleave", hideTooltip);
list.addEventListener("keydown", (event) => {
	if (!shown || hasModifier(event)) return;
	const lane = laneAt(cursor);
	const page = Math.max(1, Math.floor(scroller.clientHeight / LANE_PIXELS) - 2);
	const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
	const range = rangeAfterKey(event, rangeOf(shown));
	if (range) chooseRange(shown, range, { replace: event.repeat });
	else if (step) moveTo(cursor + step);
	else if (event.key === " " && lane) activate(lane);
	else if (event.key === "Enter" && lane) activate(lane, TO_CHART);
	else if (event.key === "Escape" && (state.has("tid") || state.has("lane"))) change({ tid: null, lane: null });
	else return;
	event.preventDefault();
});
order.onchange = () => change({ order: order.value });
scroller.addEventListener("scroll", () => {
	hideTooltip();
	loadVisibleLanes();
});
new ResizeObserver(draw).observe(axis);
onThemeChange(draw);

/** @type {import("./main.js").View<Lanes>} */
export const lanesView = {
	title: "Threads",
	tools: ["find-tool"],
	showsTime: true,
	element,
	focus: () => bar.element.contains(document.activeElement) || list.focus({ preventScroll: true }),
	query,
	// A process that opens or closes stays in its place.
	hints: () => pageParameters(state.get("closed") === shownClosed),
	show(reply) {
		pageChannel.cancel();
		shownThread = threadKey();
		shownClosed = state.get("closed");
		showPage(reply);
	},
	update() {
		order.value = state.get("order") === "weight" ? "" : (state.get("order") ?? "");
		markLanes();
		if (!shown || threadKey() === shownThread) return;
		shownThread = threadKey();
		const index = shown.lanes.findIndex(isChosenLane);
		if (index >= 0) moveTo(shown.first + index);
		else if (state.has("tid")) loadPage(true);
	},
};
