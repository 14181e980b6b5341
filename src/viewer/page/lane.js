// One lane: its label, its picture and its tooltip.
import { make } from "./dom.js";
import * as format from "./format.js";
import { state } from "./state.js";
import { themeColor } from "./theme.js";
import { drawParts, drawPauses, legendItem, lookOf, MARKS, STATES } from "./time_bar.js";
import { idsOf, rangeOf, timeText } from "./time_window.js";

/**
 * @typedef {import("./time_window.js").Thread & Partial<Record<import("./time_bar.js").Mark, number[]>> &
 *   {kind: "thread" | "process", threads: number, weight: number, running_weight: number, waiting_weight: number,
 *   opens_process: boolean}} Lane
 * @typedef {import("./time_window.js").Timed & {threads: number, count: number, first: number, chosen?: number,
 *   lanes: Lane[]}} Lanes
 */

export const LANE_PIXELS = 24;

/** @param {Lane} lane */
export function isChosenLane(lane) {
	if (lane.kind !== "thread") return false;
	const tids = state.getAll("tid").flatMap((list) => list.split(",").map(Number));
	const hasTid = typeof lane.tid === "number" && tids.includes(lane.tid);
	if (tids.length && !hasTid) return false;
	return state.has("lane") && lane.lane ? String(lane.lane) === state.get("lane") : hasTid;
}

/**
 * @param {Lanes} reply
 * @param {Lane} lane
 * @param {number} place
 */
export function makeLane(reply, lane, place) {
	const isProcess = lane.kind === "process";
	const isAlone = !isProcess && lane.threads === 1;
	const name = isAlone && lane.process !== lane.name ? `${lane.name} · ${lane.process}` : lane.name;
	const label = make(
		"span",
		"lane-label",
		make("span", "name-text", name),
		make("span", "muted ids", isProcess || isAlone ? idsOf(lane) : String(lane.tid ?? "")),
		make("span", "weight", format.weight(reply, lane.weight)),
	);
	const row = make("div", { id: `lane-${place}`, role: "option" }, label, make("canvas"));
	row.className = `lane ${isProcess ? "process" : isAlone ? "alone" : "member"}`;
	row.classList.toggle("closed", isProcess && Boolean(state.get("closed")?.split(",").includes(String(lane.pid))));
	row.classList.toggle("idle", !lane.weight);
	Object.assign(row, { ariaPosInSet: place + 1, ariaSetSize: reply.count });
	row.style.top = `${place * LANE_PIXELS}px`;
	return row;
}

/**
 * The size is given because asking each canvas for its own would lay the page out each time.
 * @param {Element} row
 * @param {Lanes} reply
 * @param {Lane} lane
 * @param {{width: number, height: number}} size
 */
export function drawLane(row, reply, lane, { width, height }) {
	const canvas = /** @type {HTMLCanvasElement} */ (row.lastElementChild);
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(devicePixelRatio, devicePixelRatio);
	const area = { left: 0, top: 5, width, height: height - 8 };
	/** @param {import("./time_bar.js").Mark} mark */
	const layer = (mark) => ({ color: themeColor(lookOf(reply, mark).color), parts: lane[mark] });
	if (lane.kind === "process") return drawParts(context, [layer("paused")], area);
	context.fillStyle = themeColor("hover");
	context.fillRect(area.left, area.top, area.width, area.height);
	drawParts(context, STATES.map(layer), area);
	drawPauses(context, themeColor("paused"), lane.paused, { ...area, top: 1, height: 3 });
}

/**
 * @param {Lanes} reply
 * @param {Lane} lane
 * @param {number} part of the width, at which the pointer is; below 0 on the label
 */
export function describeLane(reply, lane, part) {
	/** @type {(label: string, weight: number) => HTMLElement[]} */
	const line = (label, weight) => [
		make("span", "muted", label),
		make("span", {}, `${format.weight(reply, weight)} ${format.unitOf(reply)}`),
		make("b", {}, label === "Weight" ? "" : format.percent(weight, lane.weight)),
	];
	const lines = lane.waiting_weight ? [...line("Running", lane.running_weight), ...line("Waiting", lane.waiting_weight)] : [];
	const range = rangeOf(reply);
	const marks = MARKS.flatMap((mark) => {
		const percent = lane[mark]?.[Math.floor(part * (lane[mark]?.length ?? 0))];
		return percent ? [legendItem(reply, mark, ` ${percent}%`)] : [];
	});
	const time = `At ${timeText(range.start + part * (range.end - range.start), range)} ms`;
	const about = lane.kind === "process" ? format.counted(lane.threads, "thread") : lane.process;
	return [
		make("p", "name", lane.name),
		make("p", "muted", [about, idsOf(lane)].filter(Boolean).join(" · ")),
		make("div", "figures", ...line("Weight", lane.weight), ...lines),
		part >= 0 && make("p", "legend", make("span", {}, time), ...marks),
	];
}
