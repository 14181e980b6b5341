// Figures as people read them, with the command line's units and precision.
import { make } from "./dom.js";

/** @typedef {import("./api.js").Reply} Reply */
/** @typedef {import("./api.js").Weights} Weights */
/** @typedef {import("./api.js").WeightName} WeightName */

// The command line rounds the scaled number, which near a half is not what Intl alone does.
const fixed = [0, 1, 2, 3].map((digits) => {
	const spelling = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
	return { format: (/** @type {number} */ value) => spelling.format(Math.round(value * 10 ** digits) / 10 ** digits) };
});
const plain = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

/** @param {number} value */
export const number = (value) => plain.format(value);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => `${fixed[2].format(whole ? (100 * part) / whole : 0)}%`;

/** @param {Reply} reply */
export const unitOf = (reply) => (reply.unit === "ns" ? "ms" : reply.unit);

/**
 * @param {Reply} reply
 * @param {number} value
 */
export function weight(reply, value) {
	if (reply.unit !== "ns") return number(value);
	const isLong = Math.max(reply.total, reply.total_before ?? 0) >= 1e8;
	return fixed[isLong && (!value || value >= 5e4) ? 1 : 3].format(value / 1e6);
}

/** @param {Reply} reply */
export function total(reply) {
	let text = `${weight(reply, reply.total)} ${unitOf(reply)}`;
	if (reply.meaning && reply.meaning !== reply.unit) text += ` (${reply.meaning})`;
	if (reply.unit_before !== undefined) {
		const before = { ...reply, unit: reply.unit_before };
		return `${weight(before, reply.total_before ?? 0)} ${unitOf(before)} → ${text}`;
	}
	return reply.samples === undefined || reply.unit === "samples"
		? text
		: `${text} in ${counted(reply.samples, "sample")}`;
}

/**
 * One side of a diff, in what the diff compares.
 * @param {Reply} reply
 * @param {Weights} row
 * @param {WeightName} name
 * @param {boolean} isBefore
 */
export function side(reply, row, name, isBefore) {
	const value = (isBefore ? row[`${name}_before`] : row[name]) ?? 0;
	if (reply.compares === "weights") return weight(reply, value);
	return percent(value, isBefore ? (reply.total_before ?? 0) : reply.total);
}

/**
 * @param {Reply} reply
 * @param {Weights} row
 * @param {WeightName} name
 */
export function growth(reply, row, name) {
	// The reply's own figure is rounded already, and rounding twice can be off by one digit.
	const [after, before] = [row[name] ?? 0, row[`${name}_before`] ?? 0];
	const [whole, wholeBefore] = [reply.total || 1, reply.total_before || 1];
	const points = (100 * (after * wholeBefore - before * whole)) / (whole * wholeBefore);
	const value = reply.compares === "weights" ? after - before : points;
	const size = reply.compares === "weights" ? weight(reply, Math.abs(value)) : fixed[2].format(Math.abs(value));
	if (!/[1-9]/.test(size)) return make("span", "zero", size);
	const mark = row[`${name}_displaced`] ? "displaced" : row[`${name}_significant`] ? "significant" : "unclear";
	return make("span", `${value > 0 ? "grew" : "shrank"} ${mark}`, (value > 0 ? "+" : "−") + size);
}

/**
 * What the search matched.
 * @param {Reply & Weights} reply
 */
export const matched = (reply) =>
	reply.compares
		? [`${side(reply, reply, "matched", true)} → ${side(reply, reply, "matched", false)} `, growth(reply, reply, "matched")]
		: [percent(reply.matched ?? 0, reply.total)];

/**
 * The inclusive and exclusive weight, as a small table.
 * @param {Reply} reply
 * @param {Weights} row
 */
export function figures(reply, row) {
	/** @type {(label: string, name: WeightName) => HTMLElement[]} */
	const line = (label, name) => {
		const value = row[name] ?? 0;
		const cells = reply.compares
			? [
					make("span", {}, `${side(reply, row, name, true)} → ${side(reply, row, name, false)}`),
					growth(reply, row, name),
				]
			: [
					make("span", {}, `${weight(reply, value)} ${unitOf(reply)}`),
					make("b", {}, percent(value, reply.total)),
				];
		return [make("span", "muted", label), ...cells];
	};
	const waiting = row.waiting === undefined ? [] : line("Waiting", "waiting");
	const unknown = row.unknown ? line("Not known", "unknown") : [];
	return make("div", "figures", ...line("Inclusive", "inclusive"), ...waiting, ...unknown, ...line("Exclusive", "exclusive"));
}

/** @param {string} path */
export const baseName = (path) => path.replace(/^.*[\\/](?=.)/, "");

/**
 * The last parts of a path, as many as it takes to tell it from the others.
 * @param {string} path
 * @param {string[]} all
 */
export function tellingEnd(path, all) {
	if (path === "-") return "standard input";
	/** @type {(text: string, count: number) => string} */
	const end = (text, count) => text.split("/").slice(-count).join("/");
	let count = 1;
	while (end(path, count) !== path && all.some((other) => other !== path && end(other, count) === end(path, count)))
		count++;
	return end(path, count);
}
