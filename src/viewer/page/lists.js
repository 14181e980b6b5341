// Long lists: the line that tells what was left out, and the list of functions to choose one from.
import { showFrameMenu } from "./actions.js";
import { nameColumn, weightColumns } from "./columns.js";
import { fill, make } from "./dom.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { change, pick, state, VIEW_PARAMETERS } from "./state.js";

/** @typedef {import("./api.js").Row} Row */

export const MOST_ROWS = 5000;
const GROWTH = 5;

/** @param {number} rows */
const showRows = (rows) => change({ rows: String(rows) }, { replace: true });

/**
 * The line under a list, if it was cut.
 * @param {number} shown
 * @param {number} omitted
 * @param {(rows: number) => void} lengthen
 */
export function moreLine(shown, omitted, lengthen = showRows) {
	if (!omitted) return false;
	const count = `${format.number(omitted)} more`;
	if (shown >= MOST_ROWS) return make("p", "more", `${count}, which a search can find`);
	const onclick = () => lengthen(Math.min(GROWTH * shown, MOST_ROWS));
	return make("p", "more", count, make("button", { onclick }, "Show more"));
}

/**
 * The parameters of a list that the Find box narrows.
 * @param {string[]} names besides the view's
 */
export const listParameters = (names = []) =>
	pick([...VIEW_PARAMETERS, "rows", ...names], { search: state.get("find") });

/** @param {string} otherwise */
export const emptyLine = (otherwise) => make("p", "more", state.has("find") ? "None matches the search." : otherwise);

/** What a view of one function shows while none is chosen. */
export class FunctionList {
	/** @type {Grid<Row>} */
	grid = new Grid("Functions", {
		identify: (row) => row.name,
		onClick: (row) => change({ function: row.name, find: null }),
		onMenu: (row, point) => showFrameMenu(point, row),
	});
	#footer = make("div");
	element = make("section", "whole", this.grid.table, this.#footer);

	/** @param {import("./api.js").Top} reply */
	show(reply) {
		const { rows, rows_omitted } = reply;
		const weights = [
			...weightColumns(reply, "exclusive", "Exclusive"),
			...weightColumns(reply, "inclusive", "Inclusive"),
		];
		this.grid.show([nameColumn("Function"), ...weights], rows);
		fill(this.#footer, !rows.length && emptyLine("None"), moreLine(rows.length, rows_omitted));
	}
}
