// The table by function, module, line, thread, process or label.
import { addModulePattern, choose, copyItem, isChosen, showCallers, showFrameMenu, showModuleMenu } from "./actions.js";
import { label, nameColumn, weightColumns, whenColumns } from "./columns.js";
import { fill, make } from "./dom.js";
import { baseName } from "./format.js";
import { Grid, plainHeading } from "./grid.js";
import { moreLine } from "./lists.js";
import { showMenu } from "./overlays.js";
import { change, pick, state, VIEW_PARAMETERS } from "./state.js";

/** @typedef {import("./api.js").Top} Top */
/** @typedef {Top["rows"][number]} Row */

/** @type {Record<string, string>} */
export const SUMMED_BY = { function: "Function", module: "Module", line: "Line", thread: "Thread", process: "Process" };

const summedBy = () => state.get("by") ?? "function";

/** The key of the label that the table sums by, if it does. */
const labelKey = () => /^label:(.*)/s.exec(summedBy())?.[1];
const otherLabels = () => state.getAll("label").filter((chosen) => !chosen.startsWith(`${labelKey()}=`));

/**
 * The function that a row stands for, if any.
 * @param {Row} row
 */
const frameOf = (row) => (row.key ? row : row.function ? { name: row.function } : null);

/**
 * The choice that keeps just the samples of a row by thread, process or label, if there is one.
 * @param {Row} row
 * @returns {import("./state.js").Changes | undefined}
 */
function selectionOf({ label, tid, pid }) {
	if (label) return { label: [...otherLabels(), label] };
	if (typeof tid === "number") return { tid: String(tid) };
	return typeof pid === "number" ? { process: null, pid: String(pid) } : undefined;
}

/**
 * @param {import("./overlays.js").Point} point
 * @param {Row} row
 */
function showSelectionMenu(point, row) {
	const selection = selectionOf(row);
	/** @type {(label: string, changes: import("./state.js").Changes) => import("./overlays.js").MenuItem} */
	const item = (label, changes) => ({ label, run: () => change({ ...selection, search: null, ...changes }) });
	const items = [
		item("Its functions", { by: null }),
		...(summedBy() === "thread" ? [] : [item("Its threads", { by: "thread" })]),
		item("Its flame graph", { view: null, zoom: null }),
		null,
	];
	showMenu(point, [...(selection ? items : []), copyItem(row.name)], row.name);
}

/** @type {Grid<Row>} */
const grid = new Grid("Table", {
	identify: (row) => row.name,
	onMove(row) {
		const frame = frameOf(row);
		if (frame) choose(frame);
	},
	onOpen(row) {
		const frame = frameOf(row);
		if (frame) showCallers(frame);
		else if (row.module) addModulePattern("search", row.module);
		else if (selectionOf(row)) change({ ...selectionOf(row), search: null, by: null });
	},
	onMenu(row, point) {
		const frame = frameOf(row);
		if (frame) showFrameMenu(point, frame);
		else if (row.module) showModuleMenu(point, row.module);
		else showSelectionMenu(point, row);
	},
});
const footer = make("div");
const element = make("div", "pane", grid.table, footer);

/** @param {import("./grid.js").Column<Row>} column */
function sortableHeading(column) {
	const heading = plainHeading(column);
	const { sort } = column;
	if (!sort) return heading;
	const isCurrent = sort === (state.get("sort") ?? "exclusive");
	const rises = (sort === "name" || sort === "first") !== state.has("reverse");
	if (isCurrent) heading.ariaSort = rises ? "ascending" : "descending";
	const onclick = () => {
		// The heading is about to be replaced, and focus would go with it.
		grid.table.focus({ preventScroll: true });
		element.scrollTop = 0;
		change({ sort, reverse: isCurrent && !state.has("reverse") ? "1" : null });
	};
	fill(heading, make("button", { onclick }, column.heading));
	return heading;
}

/** @type {import("./main.js").View<Top>} */
export const tableView = {
	title: "Table",
	tools: ["by-tool", "search-tool"],
	element,
	focus: () => grid.table.focus({ preventScroll: true }),
	query: () => `top?${pick([...VIEW_PARAMETERS, "by", "sort", "reverse", "rows", "search"])}`,
	hints: () => pick(["function"]),
	lacksFunction: () => summedBy() === "function" && !grid.rows.some(isChosen),
	show(reply) {
		const hasCallees = !["thread", "process"].includes(summedBy()) && !labelKey();
		/** @type {import("./grid.js").Column<Row>} */
		const name = nameColumn(labelKey() ?? SUMMED_BY[summedBy()]);
		if (summedBy() === "line")
			name.content = (row) =>
				label({ ...row, short: row.name === row.function ? row.short : baseName(row.name) }, row.function);
		const columns = [
			name,
			...weightColumns(reply, "exclusive", hasCallees ? "Exclusive" : "Share"),
			...(hasCallees ? weightColumns(reply, "inclusive", "Inclusive") : []),
			...whenColumns(reply.rows),
		];
		grid.show(columns, reply.rows, sortableHeading);
		fill(
			footer,
			!reply.rows.length && make("p", "more", "Nothing matches the search."),
			moreLine(reply.rows.length, reply.rows_omitted),
		);
	},
	update: () => grid.mark((row) => isChosen(frameOf(row) ?? { name: "" })),
};
