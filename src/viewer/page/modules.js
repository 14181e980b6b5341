// The modules: first what has no names and why, then all of them.
import { addModulePattern, showModuleMenu } from "./actions.js";
import { Channel } from "./api.js";
import { label, nameColumn, shareColumn } from "./columns.js";
import { fill, make } from "./dom.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { emptyLine, moreLine } from "./lists.js";
import { FILTERS, pick, RANGE, SELECTION, state, VIEW_PARAMETERS } from "./state.js";

/**
 * @typedef {{name: string, kind: string, exclusive: number, inclusive: number, unnamed: number, id: string | null,
 *   path: string | null, symbols: string | null, reason: string | null, advice: string | null,
 *   evidence: string | null, exports_only: boolean, tried: string[]}} Module
 * @typedef {import("./api.js").Reply & {rows: Module[]}} Modules
 */

const FIRST_EXPLANATIONS = 3;
const FIRST_ROWS = 200;

/** @type {Grid<Module>} */
const grid = new Grid("Modules", {
	identify: (module) => `${module.name} ${module.id}`,
	onOpen: (module) => addModulePattern("search", module.name),
	onMenu: (module, point) => showModuleMenu(point, module.name),
});
const faults = make("div");
const footer = make("div");
const unfilteredChannel = new Channel();
/** @type {Modules | undefined} */
let filtered;
/** @type {Modules | undefined} */
let unfiltered;
let explanationCount = FIRST_EXPLANATIONS;
let drawnFor = "";

/** @param {string[]} names */
const queryOf = (names) => `modules?${pick(names, { base: state.has("side") && 1 })}`;

/** @param {Module} module */
function isFound({ name, path }) {
	return `${name}\n${path ?? ""}`.toLowerCase().includes((state.get("find") ?? "").toLowerCase());
}

/**
 * @param {Module} module
 * @param {number} total
 */
function explain(module, total) {
	const shares = `${format.percent(module.unnamed, total)} unnamed · on ${format.percent(module.inclusive, total)} of the stacks`;
	const tried = make("ul", "name", ...module.tried.map((place) => make("li", {}, place)));
	return make(
		"article",
		{},
		make("h3", {}, make("span", "name", module.name), make("span", "muted", shares)),
		make("p", {}, module.reason ?? "some sampled addresses lie outside all its symbols"),
		module.advice && make("p", {}, make("b", {}, "To do: "), module.advice),
		module.tried.length > 0 &&
			make("details", {}, make("summary", {}, `${format.counted(module.tried.length, "place")} tried`), tried),
	);
}

/**
 * @param {Module} module
 * @param {HTMLElement} cell
 */
function symbolsOf(module, cell) {
	cell.title = [
		module.symbols ?? module.reason,
		module.path && `Recorded as ${module.path}`,
		module.id && `Identity ${module.id}`,
	]
		.filter(Boolean)
		.join("\n");
	if (!module.symbols) return make("span", "grew", "none");
	const doubt = module.exports_only ? "exports only" : "";
	return label({ name: module.symbols, last_part: format.baseName(module.symbols) }, doubt);
}

/** @param {Module[]} modules none of which lacks names */
function verdictOn(modules) {
	if (!modules.length) return "This input does not say which modules its frames are in.";
	const isPart = [...SELECTION, ...RANGE].some((name) => state.has(name));
	return isPart ? "Every module of the chosen samples has symbols." : "Every module has symbols.";
}

/** @param {Modules} reply */
function showFaults(reply) {
	const lacking = reply.rows.filter((module) => module.reason || module.unnamed);
	const found = lacking.filter(isFound).sort((a, b) => b.unnamed - a.unnamed || b.inclusive - a.inclusive);
	const shown = found.slice(0, explanationCount);
	const lengthen = (/** @type {number} */ count) => {
		explanationCount = count;
		showFaults(reply);
	};
	const isFiltered = FILTERS.some((name) => state.has(name));
	fill(
		faults,
		lacking.length > 0 && isFiltered && make("p", "muted remark", "Before the filters, which may hide these frames."),
		...shown.map((module) => explain(module, reply.total)),
		!lacking.length && make("p", "muted remark", verdictOn(reply.rows)),
		lacking.length > 0 && !found.length && emptyLine(""),
		moreLine(shown.length, found.length - shown.length, lengthen),
	);
}

/** @param {Modules} reply */
function showAll({ rows, total }) {
	/** @type {import("./grid.js").Column<Module>[]} */
	const columns = [
		nameColumn("Module"),
		{ heading: "Symbols", className: "optional", content: symbolsOf },
		{ heading: "Evidence", className: "number-cell optional muted", content: (module) => module.evidence ?? "" },
		{ heading: "Kind", className: "number-cell optional muted", content: (module) => module.kind },
		shareColumn("Exclusive", (module) => module.exclusive, total),
		shareColumn("Inclusive", (module) => module.inclusive, total),
		{ ...shareColumn("Unnamed", (/** @type {Module} */ module) => module.unnamed, total), className: "share-cell spare" },
	];
	const found = rows.filter(isFound);
	const shown = found.slice(0, Number(state.get("rows")) || FIRST_ROWS);
	grid.show(columns, shown);
	fill(footer, !found.length && emptyLine("None"), moreLine(shown.length, found.length - shown.length));
}

/** @type {import("./main.js").View<Modules>} */
export const modulesView = {
	title: "Modules",
	tools: ["side-tool", "find-tool"],
	element: make(
		"div",
		"pane modules",
		make("h2", "caption", "Without names"),
		faults,
		make("h2", "caption", "All modules"),
		grid.table,
		footer,
	),
	focus: () => grid.table.focus({ preventScroll: true }),
	// Filters can fold, group or drop the very frames that have no names, so those are sought without them.
	prepare: () =>
		unfilteredChannel.load(queryOf(VIEW_PARAMETERS.filter((name) => !FILTERS.includes(name))), (/** @type {Modules} */ reply) => {
			unfiltered = reply;
		}),
	query: () => queryOf(VIEW_PARAMETERS),
	show(reply) {
		filtered = reply;
		drawnFor = "";
	},
	update() {
		const wanted = `?${pick(["find", "rows"])}`;
		if (!filtered || !unfiltered || wanted === drawnFor) return;
		drawnFor = wanted;
		showFaults(unfiltered);
		showAll(filtered);
	},
};
