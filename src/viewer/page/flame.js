// The flame graph: choosing, zooming and walking by pointer and keyboard.
import { choose, hasModifier, isChosen, isMenuKey, showFrameMenu } from "./actions.js";
import { clamp, fill, make, swatch } from "./dom.js";
import { onDoubleClick } from "./double_click.js";
import { draw, layOut, PADDING, ROW_PIXELS } from "./flame_picture.js";
import * as format from "./format.js";
import { announce, hideTooltip, showTooltip } from "./overlays.js";
import { change, pick, state, VIEW_PARAMETERS } from "./state.js";
import { onThemeChange } from "./theme.js";
import { legendItem, STATES } from "./time_bar.js";

/** @typedef {import("./flame_picture.js").Box} Box */

const ZOOM_MS = 140;
const ROWS_ABOVE_ZOOM = 4;
// Requests round the width up to this, so that not every resize needs one.
const WIDTH_STEP = 500;
const WHOLE = { left: 0, width: 1 };
const KINDS = { user: "#f69b51", inlined: "#7cd5de", JIT: "#78d06c", kernel: "#a59eef" };

const canvas = make("canvas", {
	tabIndex: 0,
	role: "application",
	ariaLabel: "Flame graph. The arrow keys move, Enter zooms in, Escape zooms out and m opens the menu.",
});
const spacer = make("div");
const legend = make("p", "legend");
const element = make("div", "pane flame", canvas, spacer, legend);

/** @type {Parameters<typeof draw>[1] | undefined} */
let scene;
let shownZoom = "";
let zoomAnimation = 0;

function redraw() {
	if (!scene || !element.clientHeight) return;
	canvas.style.height = `${element.clientHeight}px`;
	spacer.style.height = `${Math.max(0, scene.rows.length * ROW_PIXELS + 2 * PADDING - element.clientHeight)}px`;
	scene.scrollTop = element.scrollTop;
	// The cursor is what shows that the graph has the focus.
	if (canvas.matches(":focus-visible")) scene.cursor ??= scene.rows[scene.flame.zoom_depth][0];
	draw(canvas, scene);
}

/**
 * A diff has its legend above all views. User code alone needs none.
 * @param {import("./flame_picture.js").Flame} flame
 */
function legendOf(flame) {
	if (flame.compares) return [];
	if (flame.tells_waits)
		return STATES.filter((mark) => mark !== "sampled" || flame.nodes[0].unknown).map((mark) => legendItem(flame, mark));
	const drawn = Object.entries(KINDS).filter(([name]) => flame.frames.some(({ kind }) => kind === name.toLowerCase()));
	return drawn.some(([name]) => name !== "user") ? drawn.map(([name, color]) => make("span", {}, swatch(color), name)) : [];
}

/** @param {Box | undefined} box */
function pathOf(box) {
	const keys = [];
	for (; box?.parent; box = box.parent) keys.push(box.frame.key);
	return keys.reverse().join(".");
}

/**
 * Moves at once with the frames at hand, while the finer ones are on their way.
 * @param {Box} box
 */
function zoomTo(box) {
	const zoomed = scene;
	const zoom = pathOf(box);
	if (zoom === (state.get("zoom") ?? "")) return;
	hideTooltip();
	change({ zoom });
	if (!zoomed || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
	const start = performance.now();
	const step = () => {
		const left = (1 - Math.min((performance.now() - start) / ZOOM_MS, 1)) ** 3;
		zoomed.window = { left: box.left * (1 - left), width: box.width + (1 - box.width) * left };
		redraw();
		if (left) zoomAnimation = requestAnimationFrame(step);
	};
	step();
}

/** @param {MouseEvent} event */
function boxAt({ offsetX, offsetY }) {
	if (!scene) return undefined;
	const part = scene.window.left + (scene.window.width * (offsetX - PADDING)) / (canvas.clientWidth - 2 * PADDING);
	const row = scene.rows[Math.floor((offsetY + scene.scrollTop - PADDING) / ROW_PIXELS)];
	return row?.find((box) => box.left <= part && part < box.left + box.width);
}

/** @param {Box} box */
function scrollTo(box) {
	const top = box.node.depth * ROW_PIXELS;
	element.scrollTop = clamp(element.scrollTop, top + 2 * ROW_PIXELS + PADDING - element.clientHeight, top);
}

/** @param {Box} box */
function moveTo(box) {
	if (!scene) return;
	scene.cursor = box;
	choose(box.frame);
	redraw();
	announce(`${box.frame.name}, ${format.percent(box.node.inclusive ?? 0, scene.flame.total)}`);
}

/**
 * @param {Box} box
 * @param {import("./overlays.js").Point} point
 */
function openMenu(box, point) {
	moveTo(box);
	if (box.parent) showFrameMenu(point, box.frame, [{ label: "Zoom here", run: () => zoomTo(box) }]);
}

/** @param {Box | undefined} box */
function hover(box) {
	if (!box) hideTooltip();
	if (!scene || box === scene.hovered) return;
	scene.hovered = box;
	canvas.style.cursor = box ? "pointer" : "";
	redraw();
}

canvas.addEventListener("pointermove", (event) => {
	const box = boxAt(event);
	hover(box);
	if (!box || !scene) return;
	const { name, short, module, kind } = box.frame;
	const about = [module, kind !== "user" && kind !== "root" && kind].filter(Boolean).join(" · ");
	showTooltip(
		event,
		format.figures(scene.flame, box.node),
		make("p", "name", box.parent ? (short ?? name) : "all"),
		make("p", "muted", about),
	);
});
canvas.addEventListener("pointerleave", () => hover(undefined));
canvas.addEventListener("click", (event) => {
	const box = boxAt(event);
	if (!box) return change({ function: null }, { replace: true });
	onDoubleClick(() => zoomTo(box));
	moveTo(box);
});
canvas.addEventListener("contextmenu", (event) => {
	const box = boxAt(event);
	if (!box) return;
	event.preventDefault();
	openMenu(box, event);
});
canvas.addEventListener("keydown", (event) => {
	if (!scene || hasModifier(event)) return;
	const { rows, flame } = scene;
	const box = scene.cursor ?? rows[flame.zoom_depth][0];
	const row = rows[box.node.depth];
	const moves = {
		ArrowUp: box.parent ?? box,
		ArrowDown: rows[box.node.depth + 1]?.find((child) => child.parent === box) ?? box,
		ArrowLeft: row[row.indexOf(box) - 1] ?? box,
		ArrowRight: row[row.indexOf(box) + 1] ?? box,
	}[event.key];
	if (moves) {
		scrollTo(moves);
		moveTo(moves);
	} else if (event.key === "Enter") zoomTo(box);
	else if (isMenuKey(event)) {
		const { left, top, width } = canvas.getBoundingClientRect();
		openMenu(box, {
			x: left + box.left * width,
			y: top + PADDING + (box.node.depth + 1) * ROW_PIXELS - element.scrollTop,
		});
	} else return;
	event.preventDefault();
});
canvas.addEventListener("focus", redraw);
element.addEventListener("scroll", () => {
	hover(undefined);
	redraw();
});
new ResizeObserver(() => {
	// The panel may have opened over the chosen frame, or moved the frames under the pointer.
	hover(undefined);
	redraw();
	if (scene?.cursor && element.clientHeight) scrollTo(scene.cursor);
}).observe(element);
onThemeChange(redraw);

/** @type {import("./main.js").View<import("./flame_picture.js").Flame>} */
export const flameView = {
	title: "Flame graph",
	tools: ["invert", "search-tool"],
	element,
	focus: () => canvas.focus({ preventScroll: true }),
	query() {
		const width = Math.ceil((innerWidth * Math.min(devicePixelRatio, 2)) / WIDTH_STEP) * WIDTH_STEP;
		return `flame?${pick([...VIEW_PARAMETERS, "invert", "zoom", "search"], { width })}`;
	},
	show(flame) {
		cancelAnimationFrame(zoomAnimation);
		const rows = layOut(flame);
		fill(legend, ...legendOf(flame));
		const old = scene?.cursor;
		const path = pathOf(old);
		const cursor =
			old && rows[old.node.depth]?.find((box) => box.frame.key === old.frame.key && pathOf(box) === path);
		scene = { flame, rows, window: WHOLE, scrollTop: 0, cursor };
		redraw();
		const zoom = state.get("zoom") ?? "";
		if (zoom !== shownZoom) element.scrollTop = (flame.zoom_depth - ROWS_ABOVE_ZOOM) * ROW_PIXELS;
		shownZoom = zoom;
	},
	update() {
		if (!scene) return;
		const { cursor, rows } = scene;
		if (!cursor || !(isChosen(cursor.frame) || (cursor.frame.kind === "root" && !state.has("function")))) {
			scene.cursor = rows
				.flat()
				.filter((box) => isChosen(box.frame))
				.sort((a, b) => b.width - a.width)[0];
			if (scene.cursor) scrollTo(scene.cursor);
		}
		redraw();
	},
};
