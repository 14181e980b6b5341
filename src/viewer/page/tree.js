// The call tree. Its open nodes are in the URL, and the server sends only their children.
import { isChosen, isFunction, showFrameMenu } from "./actions.js";
import { label, weightColumns, whenColumns } from "./columns.js";
import { fill, make } from "./dom.js";
import { onDoubleClick } from "./double_click.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { MOST_ROWS } from "./lists.js";
import { change, pick, state, VIEW_PARAMETERS } from "./state.js";

/**
 * @typedef {import("./api.js").Row & {depth: number, has_children: boolean, omitted: number}} TreeNode
 * @typedef {TreeNode & {path: string, isOpen: boolean, indent: number, parent?: Row}} Row
 */

const INDENT_PIXELS = 14;
// The only child of an only child steps in less, so that a long chain of calls stays on the screen.
// Elsewhere so small a step would make a row look like its parent's sibling.
const ONLY_CHILD_PIXELS = 4;
// Of the column of names. A deeper tree takes smaller steps, so that its figures stay in sight.
const MOST_INDENT_PERCENT = 45;

// What was chosen and searched when the user last touched the tree. It stays as
// they left it until one of those changes elsewhere.
let settled = { function: "", search: "" };

/**
 * The `open` parameter for the rows as they are, with one of them changed.
 * @param {Row} [target]
 * @param {"open" | "close" | "hot"} [action]
 */
function openSteps(target, action) {
	const steps = [];
	let depth = 0;
	for (const row of grid.rows) {
		if (row.depth > depth + 1) continue;
		for (; depth >= row.depth; depth--) steps.push("-");
		if (row === target ? action === "close" : !row.isOpen) continue;
		steps.push(row.key, ...(row === target && action === "hot" ? ["*"] : []));
		depth++;
	}
	return steps.join(".").replace(/(\.-)+$/, "") || "-";
}

/**
 * @param {Row} row
 * @param {"open" | "close" | "hot"} [action]
 */
function touch(row, action) {
	settled = { function: isFunction(row) ? row.name : "", search: state.get("search") ?? "" };
	change({ function: settled.function, open: openSteps(action && row, action) }, { replace: true });
}

/** @param {Row} row */
function toggleRow(row) {
	if (row.has_children) touch(row, row.isOpen ? "close" : "open");
}

/** @type {Grid<Row>} */
const grid = new Grid("Call tree", {
	identify: (row) => row.path,
	onMove: (row) => touch(row),
	onOpen: toggleRow,
	onMenu: (row, point) => showFrameMenu(point, row, [{ label: "Open the hot path", run: () => touch(row, "hot") }]),
	onKey(row, key) {
		if (key === "ArrowRight" && row.isOpen) grid.moveTo(grid.rows.indexOf(row) + 1);
		else if (key === "ArrowLeft" && !row.isOpen && row.parent) grid.moveTo(grid.rows.indexOf(row.parent));
		else if (key === "ArrowRight" || (key === "ArrowLeft" && row.isOpen)) toggleRow(row);
		else if (key === "*") touch(row, "hot");
		else return false;
		return true;
	},
	decorate(row, element) {
		element.ariaLevel = String(row.depth);
		if (row.has_children) element.ariaExpanded = String(row.isOpen);
	},
});
grid.table.role = "treegrid";
const footer = make("div");

/** @param {TreeNode[]} nodes */
function rowsOf(nodes) {
	/** @type {Row[]} */
	const ancestors = [];
	const rows = nodes.slice(1).map((node, index) => {
		const parent = ancestors[node.depth - 2];
		const isOpen = nodes[index + 2]?.depth > node.depth;
		return (ancestors[node.depth - 1] = {
			...node,
			parent,
			path: `${parent?.path}.${node.key}`,
			isOpen,
			indent: 0,
		});
	});
	const childCounts = new Map();
	for (const { parent } of rows) childCounts.set(parent, (childCounts.get(parent) ?? 0) + 1);
	for (const row of rows) {
		if (!row.parent) continue;
		const isInChain = childCounts.get(row.parent) === 1 && childCounts.get(row.parent.parent) === 1;
		row.indent = row.parent.indent + (isInChain ? ONLY_CHILD_PIXELS : INDENT_PIXELS);
	}
	return rows;
}

/**
 * @param {Row} row
 * @param {number} deepest the largest indent
 */
function nameOf(row, deepest) {
	const twisty = make("span", "twisty");
	twisty.onclick = (event) => {
		event.stopPropagation();
		onDoubleClick(() => {});
		grid.moveTo(grid.rows.indexOf(row));
		toggleRow(row);
	};
	const element = label(row);
	element.prepend(twisty);
	element.style.paddingLeft = `min(${row.indent}px, ${(MOST_INDENT_PERCENT * row.indent) / deepest}%)`;
	return element;
}

/** @type {import("./main.js").View<import("./api.js").Reply & {nodes: TreeNode[]}>} */
export const treeView = {
	title: "Call tree",
	tools: ["invert", "search-tool"],
	element: make("div", "pane", grid.table, footer),
	focus: () => grid.table.focus({ preventScroll: true }),
	query: () => `tree?${pick([...VIEW_PARAMETERS, "invert", "open", "rows", "search"])}`,
	hints() {
		if ((state.get("search") ?? settled.search) !== settled.search) return pick([], { reveal: 1 });
		if (!state.has("function")) return pick([], { open: !state.has("open") && "*" });
		const isSettled = state.has("open") && state.get("function") === settled.function;
		return isSettled ? pick([]) : pick(["function"], { reveal: 1 });
	},
	lacksFunction: () => !grid.rows.some(isChosen),
	show(reply) {
		const rows = rowsOf(reply.nodes);
		const deepest = rows.reduce((most, row) => Math.max(most, row.indent), 1);
		const heading = state.has("invert") ? "Functions, and below each its callers" : "Function";
		const columns = [
			{ heading, className: "name-cell", content: (/** @type {Row} */ row) => nameOf(row, deepest) },
			...weightColumns(reply, "inclusive", "Inclusive"),
			...weightColumns(reply, "exclusive", "Exclusive").map((column) => ({
				...column,
				className: `${column.className} spare`,
			})),
			...whenColumns(rows),
		];
		grid.show(columns, rows);
		const omitted = rows.reduce((sum, row) => sum + (row.isOpen ? row.omitted : 0), reply.nodes[0].omitted);
		const onclick = () => change({ rows: String(MOST_ROWS) }, { replace: true });
		const button = Number(state.get("rows")) < MOST_ROWS && make("button", { onclick }, "Show more");
		const text = `${format.percent(omitted, reply.total)} is in the lightest rows of long lists, which are left out`;
		fill(footer, omitted > 0 && make("p", "more", text, button));
	},
	update: () => grid.mark(isChosen),
};
