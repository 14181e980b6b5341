// The top line: what is shown, what is worth knowing about it, and the list of keys.
import { byId, fill, make, swatch } from "./dom.js";
import { changeColor } from "./flame_picture.js";
import * as format from "./format.js";
import { showDialog } from "./overlays.js";
import { onThemeChange, toggleTheme } from "./theme.js";

const KEYS = {
	"1 … 8": "Go to a view",
	"↑ ↓ ← →": "Move among frames and rows; open and close the tree; move the timeline's range",
	Enter: "Zoom to a frame, open a node, or go to a function's callers or a thread's chart",
	m: "The menu of a frame or row",
	"*": "Open the hot path below a node of the tree",
	Space: "Choose a lane's thread, or open or close its process",
	"+ -": "On the timeline, the lanes or the chart, narrow or widen the range",
	"w a s d": "On the lanes or the chart, zoom in, pan left, zoom out and pan right",
	Escape: "Reset the zoom, then the chosen function, then the search",
	"/": "Search",
	f: "Go to the filters",
	i: "Invert",
	c: "Copy the command line",
	p: "Show or hide the panel of details",
	t: "Light or dark",
};

const CHANGES = { new: "#f0426e", grew: "#f7816f", same: "#e6e6e6", shrank: "#6fb7f7", vanished: "#8a75f0" };
const legend = make("p", "legend");

function showLegend() {
	fill(
		legend,
		...Object.entries(CHANGES).map(([name, color]) => make("span", {}, swatch(changeColor(color)), name)),
		make("span", { title: "Sampling noise does not explain it. Real runs vary more." }, "* significant"),
		make("span", { title: "The share moved only because other weights did." }, "~ only its share moved"),
		make("span", { title: "In the timeline, the base is a line and the trace is filled." }, "— before"),
	);
}

/** @param {import("./api.js").Profile} profile */
export function showTitle({ traces, base }) {
	const all = base ? [base, ...traces] : traces;
	const names = traces.map((path) => format.tellingEnd(path, all));
	const after = names.length > 2 ? `${names[0]} and ${names.length - 1} more` : names.join(" + ");
	const title = base ? `${format.tellingEnd(base, all)} → ${after}` : after;
	document.body.classList.toggle("is-diff", Boolean(base));
	if (base) {
		showLegend();
		byId("title").parentElement?.after(legend);
	}
	fill(byId("title"), title);
	byId("title").title = [base, ...traces].filter(Boolean).join("\n");
	document.title = `${title} · symfold`;
}

/** @param {import("./api.js").Message} message */
export const textOf = ({ base, text }) => (base ? `In the base: ${text}` : text);

/** @param {import("./api.js").Reply} reply */
export function showTotal(reply) {
	const messages = reply.messages ?? [];
	const warns = messages.some(({ level }) => level === "warning");
	const notes = byId("notes");
	fill(byId("total"), (byId("total").title = format.total(reply)));
	document.body.classList.toggle("tells-waits", Boolean(reply.tells_waits));
	fill(notes, format.counted(messages.length, "note"));
	notes.hidden = !messages.length;
	notes.classList.toggle("warns", warns);
	notes.title = messages.map(textOf).join("\n");
	const items = messages.map((message) =>
		make("li", {}, message.level === "warning" && make("b", {}, "Warning: "), textOf(message)),
	);
	notes.onclick = () => showDialog("Notes on this view", make("ul", {}, ...items));
}

export function showKeys() {
	const rows = Object.entries(KEYS).flatMap(([keys, meaning]) => [
		make("dt", {}, ...keys.split(" ").map((key) => make("kbd", {}, key))),
		make("dd", {}, meaning),
	]);
	showDialog("Keys", make("dl", "keys", ...rows));
}

/**
 * In a narrow window the filters are put away until they are asked for.
 * @param {boolean} [shows]
 */
export function toggleFilters(shows) {
	byId("show-filters").ariaExpanded = String(document.body.classList.toggle("shows-filters", shows));
}

onThemeChange(showLegend);
byId("help").onclick = showKeys;
byId("theme").onclick = toggleTheme;
byId("show-filters").onclick = () => toggleFilters();
