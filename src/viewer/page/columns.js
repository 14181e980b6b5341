// The columns that the tables share.
import { make, swatch } from "./dom.js";
import * as format from "./format.js";

/**
 * @typedef {import("./api.js").Reply} Reply
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./grid.js").Column<Row>} Column
 */

const SVG = "http://www.w3.org/2000/svg";
const LONGEST_UNIT = 8;
const SIDE_CELL = "number-cell side-cell muted";
/** @type {Partial<Record<import("./api.js").WeightName, string>>} */
const MEANINGS = { exclusive: "In itself", inclusive: "In itself or in what it calls" };

/**
 * Where the class stands in a name, or 0.
 * @param {string} scope
 * @param {string} [owner]
 */
function startOfOwner(scope, owner) {
	const word = [...scope.matchAll(/\w+/g)].find(([text]) => text === owner);
	return word?.index ?? 0;
}

/**
 * Where there is too little room, the aside goes first, then the namespace, then the class, and the
 * last part stays.
 * @param {Row} row
 * @param {string | undefined} aside
 */
export function label(row, aside = row.module) {
	const text = row.short ?? row.name;
	const scope = text.slice(0, text.length - (row.last_part ?? text).length);
	const namespace = scope.slice(0, startOfOwner(scope, row.label_parts?.[0]));
	const name = make(
		"span",
		row.matches ? "name matches" : "name",
		namespace && make("span", "scope namespace", make("bdi", { dir: "ltr" }, namespace)),
		make(
			"span",
			"telling-part",
			scope !== namespace && make("span", "scope", scope.slice(namespace.length)),
			make("span", {}, text.slice(scope.length)),
		),
	);
	const words = make("span", "words", name, aside && !row.name.includes(aside) && make("span", "muted", aside));
	return make("div", { className: "label", title: row.name }, row.color && swatch(row.color), words);
}

/** @type {(heading: string) => Column} */
export const nameColumn = (heading) => ({
	heading,
	className: "name-cell",
	sort: "name",
	content: (row) => label(row),
});

/**
 * A percentage over its bar.
 * @template Item
 * @param {string} heading
 * @param {(item: Item) => number | undefined} partOf
 * @param {number} whole
 * @returns {import("./grid.js").Column<Item>}
 */
export function shareColumn(heading, partOf, whole) {
	return {
		heading,
		className: "share-cell",
		content(item, cell) {
			const part = partOf(item) ?? 0;
			cell.style.setProperty("--share", `${whole ? (100 * part) / whole : 0}%`);
			cell.classList.toggle("zero", !part);
			return format.percent(part, whole);
		},
	};
}

/**
 * The share and the weight; in a diff, before, after and the change.
 * @param {Reply} reply
 * @param {import("./api.js").WeightName} name
 * @param {string} heading
 * @returns {Column[]}
 */
export function weightColumns(reply, name, heading) {
	const title = MEANINGS[name];
	const unit = format.unitOf(reply);
	const className = "number-cell optional muted";
	if (reply.compares) {
		const change = reply.compares === "shares" ? "percentage points" : unit;
		return [
			{ heading: "Before", className: SIDE_CELL, content: (row) => format.side(reply, row, name, true) },
			{ heading: "After", className: SIDE_CELL, content: (row) => format.side(reply, row, name, false) },
			{
				heading: `Δ ${heading}`,
				className: "number-cell change-cell",
				sort: name,
				title: `The change, in ${change}`,
				content: (row) => format.growth(reply, row, name),
			},
		];
	}
	return [
		{ ...shareColumn(heading, (/** @type {Row} */ row) => row[name], reply.total), title, sort: name },
		{
			heading: unit.length <= LONGEST_UNIT ? unit : "weight",
			className,
			title: unit,
			content: (row) => format.weight(reply, row[name] ?? 0),
		},
	];
}

/**
 * What a character of a "when" string stands for, in tenths of a busy CPU.
 * @param {string} character
 */
const levelOf = (character) => ({ _: 0, ".": 0.01, o: 0.05, "*": 35 })[character] ?? parseInt(character, 36) + 0.5;

/**
 * None if the trace has no times. All rows share one scale.
 * @param {Row[]} rows
 * @returns {Column[]}
 */
export function whenColumns(rows) {
	const highest = rows.reduce((most, row) => Math.max(most, ...[...(row.when ?? "")].map(levelOf)), 0);
	/** @param {Row} row @param {HTMLElement} cell */
	const content = (row, cell) => {
		const chart = document.createElementNS(SVG, "svg");
		const bars = [...(row.when ?? "")].map((character, index) => {
			const height =
				character === "_" ? 0 : Math.max(1, Math.round(15 * Math.sqrt(levelOf(character) / highest)));
			return `M${4 * index} 15v${-height}h3v${height}z`;
		});
		chart.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", bars.join(""));
		cell.title = `From ${format.number(row.first_ms ?? 0)} to ${format.number(row.last_ms ?? 0)} ms\n${row.when}`;
		return chart;
	};
	const title = "Inclusive weight over the time range; sorts by first appearance";
	return highest ? [{ heading: "When", className: "when-cell", sort: "first", title, content }] : [];
}
