// The panel beside the views: the chosen function and its hottest lines, or else the hottest functions.
import { addPattern, choose, showCallers, showCode, showFrameMenu } from "./actions.js";
import { Channel } from "./api.js";
import { label, nameColumn, shareColumn, weightColumns } from "./columns.js";
import { byId, fill, make, swatch } from "./dom.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { below } from "./overlays.js";
import { change, pick, state, VIEW_PARAMETERS } from "./state.js";

/** @typedef {import("./api.js").FunctionReply} FunctionReply */
/** @typedef {FunctionReply["lines"][number]} Line */

const HOTTEST_ROWS = 10;

const panel = byId("details");
const channel = new Channel(panel);
const flameHint = make(
	"div",
	"flame-hint",
	make("h2", "caption", "In the flame graph"),
	make("p", "muted", "Click a frame to choose it, double-click to zoom, and right-click for its menu."),
);

/** @type {Grid<import("./api.js").Row>} */
const hottest = new Grid("Hottest functions", { identify: (row) => row.name, onClick: choose });
/** @type {Grid<Line>} */
const lines = new Grid("Hottest lines", {
	identify: (line) => `${line.file}:${line.line}`,
	onClick: () => change({ view: "code", find: null }),
});

/** @param {import("./api.js").Top} reply */
function showHottest(reply) {
	const isDiff = Boolean(reply.compares);
	const weights = weightColumns(reply, "exclusive", "Excl.").filter((column) => isDiff || column.sort);
	const name = { ...nameColumn("Function"), content: (/** @type {import("./api.js").Row} */ row) => label(row, "") };
	hottest.show([name, ...weights], reply.rows);
	panel.classList.remove("has-function");
	fill(panel, make("h2", "caption", isDiff ? "Largest changes" : "Hottest functions"), hottest.table, flameHint);
}

/** @param {FunctionReply} reply */
function actionsFor(reply) {
	const more = make("button", { ariaLabel: "More", ariaHasPopup: "menu" }, "⋯");
	more.onclick = () => showFrameMenu(below(more), reply);
	return make(
		"div",
		"actions",
		make("button", { onclick: () => showCallers(reply) }, "Callers"),
		make("button", { title: "Its source and instructions", onclick: () => showCode(reply) }, "Code"),
		make("button", { title: "Keep only its stacks", onclick: () => addPattern("include", reply) }, "Focus"),
		make("button", { title: "Give its weight to its callers", onclick: () => addPattern("fold", reply) }, "Fold"),
		make("button", { title: "Drop its stacks", onclick: () => addPattern("exclude", reply) }, "Exclude"),
		more,
	);
}

/** @param {FunctionReply} reply */
function linesOf(reply) {
	if (!reply.lines.length) return [make("p", "muted", "None are known. They come from debug information.")];
	/** @param {Line} line */
	const content = ({ file, line }) =>
		label({ name: `${file}:${line}`, short: `${format.baseName(file)}:${line}`, last_part: `:${line}` });
	lines.show(
		[
			{ heading: "Line", className: "name-cell", content },
			shareColumn("Incl.", (line) => line.inclusive, reply.total),
			shareColumn("Excl.", (line) => line.exclusive, reply.total),
		],
		reply.lines,
	);
	const all = make("button", { onclick: () => showCode(reply) }, "Show all");
	return [lines.table, reply.lines_omitted > 0 && make("p", "more", `${format.number(reply.lines_omitted)} more`, all)];
}

/** @param {FunctionReply} reply */
function showFunction(reply) {
	const onclick = () => change({ function: null }, { replace: true });
	const closer = make(
		"button",
		{ className: "quiet square", ariaLabel: "Choose none", title: "Choose none (Escape)", onclick },
		"×",
	);
	const heading = make(
		"div",
		"heading",
		make("h2", { className: "name", title: reply.name }, reply.short ?? reply.name),
		closer,
	);
	panel.classList.add("has-function");
	if (reply.key)
		fill(
			panel,
			heading,
			make("p", "muted", swatch(reply.color), [reply.module, reply.kind].filter(Boolean).join(" · ")),
			format.figures(reply, reply),
			actionsFor(reply),
			make("h2", "caption", reply.compares ? "Hottest lines, after" : "Hottest lines"),
			...linesOf(reply),
		);
	else fill(panel, heading, make("p", "muted", "It is on no stack of this view."));
}

const query = () =>
	state.has("function")
		? `function?${pick([...VIEW_PARAMETERS, "function"])}`
		: `top?${pick(VIEW_PARAMETERS, { rows: HOTTEST_ROWS })}`;

/** The panel loads after the view, but its figures are out of date at once. */
export function updateDetails() {
	flameHint.hidden = (state.get("view") ?? "flame") !== "flame";
	channel.expect(query());
}

/** @param {FunctionReply | import("./api.js").Top} reply */
function show(reply) {
	const focused = document.activeElement;
	const hadFocus = panel.contains(focused);
	if ("rows" in reply) showHottest(reply);
	else showFunction(reply);
	if (!hadFocus) return;
	// All is made anew, so the focus goes to what took the place of its holder.
	const controls = [...panel.querySelectorAll("button"), ...panel.querySelectorAll("table")];
	const successor = controls.find((control) => control === focused || control.textContent === focused?.textContent);
	(successor ?? controls[0])?.focus();
}

export const loadDetails = () => (state.has("no-panel") ? channel.cancel() : channel.load(query(), show));

// Until the new answer is there, the buttons are still those of the function that was chosen before.
panel.addEventListener(
	"click",
	(event) => panel.ariaBusy === "true" && event.target instanceof HTMLButtonElement && event.stopPropagation(),
	{ capture: true },
);
