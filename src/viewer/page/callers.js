// One function between its callers and its callees. A click walks to one of them.
import { showCallers, showFrameMenu } from "./actions.js";
import { nameColumn, shareColumn, weightColumns } from "./columns.js";
import { fill, make, swatch } from "./dom.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { emptyLine, FunctionList, listParameters, moreLine } from "./lists.js";
import { state } from "./state.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./api.js").Top} Top
 * @typedef {import("./api.js").Reply & Row & {callers: Row[], callees: Row[], callers_omitted: number,
 *   callees_omitted: number}} Callers
 */

/** @param {string} name */
function makeList(name) {
	/** @type {Grid<Row>} */
	const grid = new Grid(name, {
		identify: (row) => row.name,
		onClick: showCallers,
		onMenu: (row, point) => showFrameMenu(point, row),
		onKey(_row, key) {
			const list = { ArrowLeft: callers, ArrowRight: callees }[key];
			list?.grid.table.focus();
			if (list?.grid.rows.length) list.grid.moveTo(0);
			return Boolean(list);
		},
	});
	const footer = make("div");
	return { name, grid, footer, element: make("section", {}, grid.table, footer) };
}

const callers = makeList("Callers");
const callees = makeList("Callees");
const functions = new FunctionList();
const focus = make("div", "focus");

/**
 * @param {ReturnType<typeof makeList>} list
 * @param {Callers} reply
 * @param {Row[]} rows
 * @param {number} omitted
 */
function showList(list, reply, rows, omitted) {
	const weights = weightColumns(reply, "weight", reply.compares ? "Inclusive" : "Of total");
	const ofFunction = shareColumn("Of this", (/** @type {Row} */ row) => row.weight, reply.inclusive ?? 0);
	const columns = reply.compares
		? weights
		: [{ ...ofFunction, title: "Of this function's inclusive weight" }, weights[1]];
	list.grid.show([nameColumn(list.name), ...columns], rows);
	fill(list.footer, !rows.length && emptyLine("None"), moreLine(rows.length, omitted));
}

/** @type {import("./main.js").View<Callers | Top>} */
export const callersView = {
	title: "Callers",
	tools: ["find-tool"],
	element: make("div", "pane callers", focus, callers.element, callees.element, functions.element),
	focus() {
		const list = functions.element.hidden ? ([callers, callees].find(({ grid }) => grid.rows.length) ?? callers) : functions;
		list.grid.table.focus({ preventScroll: true });
	},
	query: () => (state.has("function") ? `callers?${listParameters(["function"])}` : `top?${listParameters()}`),
	show(reply) {
		const isChoosing = "rows" in reply;
		callers.element.hidden = callees.element.hidden = isChoosing;
		functions.element.hidden = !isChoosing;
		if (isChoosing) {
			fill(focus, make("p", "muted", "Choose a function to see its callers and callees."));
			functions.show(reply);
			return;
		}
		const name = make(
			"h2",
			{ className: "name", title: reply.name },
			swatch(reply.color),
			reply.short ?? reply.name,
		);
		fill(
			focus,
			name,
			reply.key ? format.figures(reply, reply) : make("p", "muted", "It is on no stack of this view."),
		);
		showList(callers, reply, reply.callers, reply.callers_omitted);
		showList(callees, reply, reply.callees, reply.callees_omitted);
	},
};
