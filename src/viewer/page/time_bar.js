// The line above the lanes and the chart: what their colours mean, the events that tell of
// waiting, and buttons that zoom.
import { fill, make, swatch } from "./dom.js";
import { change, eventChoice, RANGE, removal, state } from "./state.js";
import { chooseRange, rangeOf, zoomed } from "./time_window.js";

/** @typedef {import("./time_window.js").Timed} Timed */
/** @typedef {"running" | "waiting" | "sampled" | "paused"} Mark */

/** What a thread may be doing. A sample of most events does not tell which of the other two it was. */
export const STATES = /** @type {const} */ (["running", "sampled", "waiting"]);
/** @type {Mark[]} */
export const MARKS = [...STATES, "paused"];

/**
 * The name of a mark's colour, and its words. Among waits and runs, the state of what is neither is not known.
 * @param {import("./api.js").Reply} reply
 * @param {Mark | "mixed"} mark
 */
export function lookOf(reply, mark) {
	if (mark === "sampled" && reply.tells_waits) return { color: "unknown", words: "not known" };
	return { color: mark, words: mark === "paused" ? "GC pause" : mark };
}

/**
 * @param {import("./api.js").Reply} reply
 * @param {Mark | "mixed"} mark
 * @param {string} [more]
 */
export function legendItem(reply, mark, more = "") {
	const { color, words } = lookOf(reply, mark);
	return make("span", {}, swatch(`var(--${color})`), words + more);
}

const EVENTS = [
	{ event: "wall", label: "Waits", title: "Running and waiting time (--event wall)" },
	{ event: "woken-by", label: "Wakers", title: "Each wait, with the stack that ended it (--event woken-by)" },
];

/** @type {HTMLButtonElement[]} */
const eventButtons = [];
let opensOnWaits = false;
let hasOpened = false;

/**
 * Shows the buttons of the events that the trace can give.
 * @param {import("./api.js").Profile} profile
 */
export function offerWaits({ has_waits, has_wakers, derived_events, base }) {
	const offers = (/** @type {string} */ event) =>
		derived_events.includes(event) && (event === "wall" ? has_waits : has_wakers);
	for (const button of eventButtons) button.hidden = !offers(button.value);
	opensOnWaits = offers("wall") && !base;
}

/** Gaps in the lanes would hide what they are opened for, so the first time they bring the waits with them. */
export function firstSightOfTime() {
	const isFirst = !hasOpened;
	hasOpened = true;
	return isFirst && opensOnWaits && !state.has("event") ? eventChoice("wall") : {};
}

export class TimeBar {
	/** @type {Timed | undefined} */
	#reply;
	/** @type {import("./state.js").Changes} what must be chosen for another event to show the same thing */
	keeps = {};
	#legend = make("p", "legend");
	#events = EVENTS.map(({ event, label, title }) => {
		const onclick = () => change({ ...eventChoice(state.get("event") === event ? null : event), ...this.keeps });
		return make("button", { title, value: event, hidden: true, onclick }, label);
	});
	#whole = make("button", { title: "The whole trace", onclick: () => change(removal(RANGE)) }, "All");

	/** @param {HTMLElement[]} own the view's own controls */
	constructor(...own) {
		/** @type {(text: string, title: string, factor: number) => HTMLElement} */
		const zoomer = (text, title, factor) => {
			const onclick = () => this.#reply && chooseRange(this.#reply, zoomed(rangeOf(this.#reply), factor));
			return make("button", { className: "square", title, ariaLabel: title, onclick }, text);
		};
		eventButtons.push(...this.#events);
		const zoomers = [zoomer("−", "Zoom out (-)", 2), zoomer("+", "Zoom in (+)", 1 / 2), this.#whole];
		this.element = make("div", "time-bar", make("div", "own", ...own), this.#legend, make("div", "buttons", ...this.#events, ...zoomers));
	}

	/**
	 * @param {Timed} reply
	 * @param {(Mark | "mixed")[]} marks those that are drawn
	 */
	show(reply, marks) {
		this.#reply = reply;
		this.element.hidden = !reply.has_times;
		fill(this.#legend, ...marks.map((mark) => legendItem(reply, mark)));
		for (const button of this.#events) button.ariaPressed = String(state.get("event") === button.value);
		this.#whole.disabled = !RANGE.some((name) => state.has(name));
	}
}

/**
 * Draws a lane: for each equal part of its width, a bar as high as the percentage that a state covers.
 * @param {CanvasRenderingContext2D} context
 * @param {{color: string, parts: number[] | undefined}[]} layers from the bottom up
 * @param {{left: number, top: number, width: number, height: number}} area
 */
export function drawParts(context, layers, { left, top, width, height }) {
	const count = Math.max(0, ...layers.map(({ parts }) => parts?.length ?? 0));
	const xOf = (/** @type {number} */ part) =>
		Math.round((left + (width * part) / count) * devicePixelRatio) / devicePixelRatio;
	const filled = new Float32Array(count);
	for (const { color, parts } of layers) {
		context.fillStyle = color;
		context.beginPath();
		parts?.forEach((percent, part) => {
			if (!percent) return;
			// A moment's work between long waits must not vanish.
			const size = Math.min(Math.max((height * percent) / 100, Math.min(3, height)), height - filled[part]);
			filled[part] += size;
			context.rect(xOf(part), top + height - filled[part], xOf(part + 1) - xOf(part), size);
		});
		context.fill();
	}
}

/**
 * A pause is a bar of one height, however little of its part it covers, and fainter if that is little.
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {number[] | undefined} parts
 * @param {{left: number, top: number, width: number, height: number}} area
 */
export function drawPauses(context, color, parts, { left, top, width, height }) {
	const xOf = (/** @type {number} */ part) => Math.round(left + (width * part) / (parts?.length ?? 1));
	context.fillStyle = color;
	parts?.forEach((percent, part) => {
		if (!percent) return;
		context.globalAlpha = 0.3 + 0.007 * percent;
		context.fillRect(xOf(part), top, xOf(part + 1) - xOf(part), height);
	});
	context.globalAlpha = 1;
}
