// Where the frames of a flame graph go, and how they are drawn. The root is on top.
import { isChosen } from "./actions.js";
import { startDrawing } from "./dom.js";
import { isDark, themeColor } from "./theme.js";

/**
 * @typedef {import("./api.js").Frame} Frame
 * @typedef {import("./api.js").Weights & {depth: number, frame: number, color?: string}} FlameNode
 * @typedef {import("./api.js").Reply & {zoom_depth: number, nodes: FlameNode[], frames: Frame[]}} Flame
 * @typedef {{left: number, width: number}} Span in parts of the zoomed frame's width
 * @typedef {Span & {node: FlameNode, frame: Frame, parent?: Box}} Box
 */

export const ROW_PIXELS = 19;
export const BOX_PIXELS = ROW_PIXELS - 1;
export const PADDING = 8;
export const TEXT_ON_COLOR = "#1c1408";
const LEAST_LABEL_PIXELS = 28;
const LABEL_INSET = 4;
const SHORTEST_CUT_OWNER = 4;
const LONGEST_COMMON_METHOD = 4;
// Those of East Asia take two columns. An emoji does too, but its length is 2 already.
const WIDE_CHARACTERS = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/g;

/**
 * The boxes by depth, from left to right. In a diff a box is as wide as the mean of both sides.
 * @param {Flame} flame
 */
export function layOut(flame) {
	const [after, before] = flame.compares === "shares" ? [flame.total || 1, flame.total_before || 1] : [1, 1];
	/** @param {FlameNode} node */
	const size = (node) => (node.inclusive ?? 0) / after + (node.inclusive_before ?? 0) / before;
	const whole = size(flame.nodes[flame.zoom_depth]) || 1;
	/** @type {Box[][]} */
	const rows = [];
	const nextLeft = [0];
	for (const node of flame.nodes) {
		const left = nextLeft[node.depth];
		const width = node.depth <= flame.zoom_depth ? 1 : size(node) / whole;
		(rows[node.depth] ??= []).push({
			node,
			frame: flame.frames[node.frame],
			left,
			width,
			parent: rows[node.depth - 1]?.at(-1),
		});
		nextLeft[node.depth] += width;
		nextLeft[node.depth + 1] = left;
	}
	return rows;
}

/**
 * A diff's colours fade to white where nothing changed. On a dark page they fade to dark grey.
 * @param {string} color
 */
export function changeColor(color) {
	if (!isDark()) return color;
	const levels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
	const [least, most] = [Math.min(...levels), Math.max(...levels)];
	const floor = 62 - 0.15 * (most - least);
	return `rgb(${levels.map((level) => floor + 0.8 * (level - least)).join(" ")})`;
}

/** @param {string} text */
const columnsOf = (text) => text.length + (text.match(WIDE_CHARACTERS)?.length ?? 0);

/**
 * @param {string} text
 * @param {number} room in columns
 */
function cut(text, room) {
	if (columnsOf(text) <= room) return text;
	const kept = [...text.slice(0, 2 * room)].slice(0, room - 1);
	while (kept.length && columnsOf(kept.join("")) >= room) kept.pop();
	return `${kept.join("")}…`;
}

/**
 * The longest form of the name that fits, as query/name_label.h has them for the SVG.
 * @param {Frame} frame
 * @param {number} room in columns
 */
function fittingName(frame, room) {
	const whole = [frame.name, frame.short].find((form) => form && form.length <= room && columnsOf(form) <= room);
	if (whole) return whole;
	const [owner, joint, method] = frame.label_parts ?? ["", "", frame.name];
	if (columnsOf(owner + joint + method) <= room) return owner + joint + method;
	const shortJoint = joint.endsWith(".") ? "." : "::";
	for (const end of columnsOf(method) <= LONGEST_COMMON_METHOD ? [shortJoint + method, method] : [shortJoint + method]) {
		const ownerRoom = room - columnsOf(end);
		if (owner && ownerRoom > SHORTEST_CUT_OWNER) return cut(`${owner}…`, ownerRoom) + end;
	}
	return cut(method, room);
}

/**
 * Sets the font of labels, and gives a function that writes one in a box, in the fill colour.
 * @param {CanvasRenderingContext2D} context
 * @returns {(frame: Frame, x: number, y: number, width: number) => void}
 */
export function startLabels(context) {
	context.font = `11px ${getComputedStyle(context.canvas).getPropertyValue("--mono")}`;
	const characterPixels = context.measureText("m").width;
	return (frame, x, y, width) => {
		if (width < LEAST_LABEL_PIXELS) return;
		const room = width - 2 * LABEL_INSET;
		context.fillText(fittingName(frame, Math.floor(room / characterPixels)), x + LABEL_INSET, y + ROW_PIXELS / 2, room);
	};
}

/**
 * Inside the box's edges.
 * @param {CanvasRenderingContext2D} context
 * @param {number} thickness 0 for none
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
export function drawOutline(context, thickness, x, y, width) {
	if (!thickness) return;
	context.strokeStyle = themeColor("text");
	context.lineWidth = thickness;
	context.strokeRect(x + thickness / 2, y + thickness / 2, Math.max(width - thickness, 0), BOX_PIXELS - thickness);
}

/**
 * A frame's height is shared among its states: running on top, waiting along the lower edge, and between them what
 * is not known. Gives the two borders, in pixels from its top.
 * @param {FlameNode} node
 */
function stateEdges({ inclusive, waiting = 0, unknown = 0 }) {
	return [waiting + unknown, waiting].map(
		(below) => BOX_PIXELS - Math.round((below / (inclusive || 1)) * BOX_PIXELS * devicePixelRatio) / devicePixelRatio,
	);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{flame: Flame, rows: Box[][], window: Span, scrollTop: number, hovered?: Box, cursor?: Box}} scene
 */
export function draw(canvas, { flame, rows, window, scrollTop, hovered, cursor }) {
	const context = startDrawing(canvas);
	const drawLabel = startLabels(context);
	const inner = canvas.clientWidth - 2 * PADDING;
	/** @param {number} part */
	const xOf = (part) => {
		const x = PADDING + inner * Math.max(0, Math.min((part - window.left) / window.width, 1));
		return Math.round(x * devicePixelRatio) / devicePixelRatio;
	};
	const [text, muted, ground] = ["text", "muted", "line"].map(themeColor);
	const onColor = flame.compares && isDark() ? text : TEXT_ON_COLOR;
	const first = Math.max(0, Math.floor((scrollTop - PADDING) / ROW_PIXELS));
	for (const row of rows.slice(first, first + canvas.clientHeight / ROW_PIXELS + 2)) {
		for (const box of row) {
			const { node, frame } = box;
			const x = xOf(box.left);
			const span = xOf(box.left + box.width) - x;
			if (!span) continue;
			const width = span > 2 ? span - 1 : span;
			const y = PADDING + node.depth * ROW_PIXELS - scrollTop;
			const isPlain = frame.matches === false || (frame.kind === "root" && !flame.compares);
			const isAboveZoom = node.depth < flame.zoom_depth;
			context.globalAlpha = isAboveZoom && !isPlain ? 0.3 : isDark() && !isPlain ? 0.9 : 1;
			context.fillStyle = isPlain ? ground : node.color ? changeColor(node.color) : (frame.color ?? ground);
			const [running, notWaiting] = isPlain ? [BOX_PIXELS, BOX_PIXELS] : stateEdges(node);
			context.fillRect(x, y, width, running);
			if (running < BOX_PIXELS) {
				context.fillStyle = themeColor("unknown");
				context.fillRect(x, y + running, width, notWaiting - running);
				context.fillStyle = frame.wait_color ?? ground;
				context.fillRect(x, y + notWaiting, width, BOX_PIXELS - notWaiting);
			}
			context.globalAlpha = 1;
			drawOutline(context, box === cursor ? 2 : box === hovered || isChosen(frame) ? 1 : 0, x, y, width);
			context.fillStyle = frame.matches === false ? muted : isPlain || isAboveZoom ? text : onColor;
			drawLabel(node.depth ? frame : { name: "all" }, x, y, width);
		}
	}
}
