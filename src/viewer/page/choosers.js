// The lists to choose from: event, root, weight, presets, and what a table sums by.
import { byId, fill, find, make } from "./dom.js";
import { below, showMenu } from "./overlays.js";
import { fillPickers, updatePickers } from "./pickers.js";
import { change, eventChoice, listOf, state, toggle } from "./state.js";
import { SUMMED_BY } from "./table.js";

/** @typedef {import("./api.js").Profile} Profile */

const NAMES = ["event", "root", "weight", "absolute", "by", "side"];
const lists = Object.fromEntries(NAMES.map((name) => [name, find(name, HTMLSelectElement)]));
/** @type {Profile["presets"]} */
let presets = [];

/**
 * @param {string | number} value
 * @param {string} text
 */
const option = (value, text) => make("option", { value: String(value) }, text);
const chosenPresets = () => listOf("preset").split(";").filter(Boolean);

/** @param {Profile["labels"]} labels */
function labelKeys(labels) {
	const keys = labels.map(({ key }) => option(`label:${key}`, key));
	return keys.length > 0 && make("optgroup", { label: "Label" }, ...keys);
}

/**
 * Most profiles have no labels, and then these two lists would only take up room.
 * @param {Profile["labels"]} labels
 */
function fillLabelChoosers(labels) {
	fill(lists.root, option("", "Default"), labelKeys(labels));
	for (const name of ["label", "root"])
		/** @type {HTMLElement} */ (byId(name).parentElement).hidden = !labels.length && !state.has(name);
}

/** @param {Profile} profile */
export function fillChoosers(profile) {
	presets = profile.presets;
	const derived = profile.derived_events.map((name) => option(name, name));
	fill(
		lists.event,
		option("", profile.default_event || "Default"),
		...profile.events.filter((name) => name !== profile.default_event).map((name) => option(name, name)),
		derived.length > 0 && make("optgroup", { label: "Derived from other events" }, ...derived),
	);
	fillPickers(profile);
	const sums = Object.entries(SUMMED_BY).slice(0, profile.base ? 2 : undefined);
	fill(
		lists.by,
		...sums.map(([name, text], index) => option(index ? name : "", text)),
		!profile.base && labelKeys(profile.labels),
	);
	fillLabelChoosers(profile.labels);
	/** @type {HTMLElement} */ (lists.absolute.parentElement).hidden = !profile.base;
	updateChoosers();
}

export function updateChoosers() {
	for (const [name, list] of Object.entries(lists)) {
		// The command line may have chosen what no entry stands for.
		const value = state.getAll(name).join(", ");
		list.value = value;
		if (list.selectedIndex < 0) list.append(make("option", { value, selected: true, disabled: true }, value));
	}
	updatePickers();
	const names = [...chosenPresets(), ...(state.has("collapse-recursion") ? ["no recursion"] : [])];
	fill(byId("presets"), names.length > 1 ? `${names.length} presets` : (names[0] ?? "Presets"));
	byId("presets").classList.toggle("in-use", names.length > 0);
}

for (const [name, list] of Object.entries(lists)) list.onchange = () => change({ [name]: list.value });
lists.event.onchange = () => change(eventChoice(lists.event.value));
lists.root.onchange = () => change({ root: lists.root.value, zoom: null, open: null });

byId("presets").onclick = () => {
	const chosen = chosenPresets();
	const items = presets.map(({ name, summary }) => ({
		label: name,
		hint: summary,
		checked: chosen.includes(name),
		run: () =>
			change({ preset: chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name] }),
	}));
	const recursion = {
		label: "collapse-recursion",
		hint: "merge direct recursion",
		checked: state.has("collapse-recursion"),
		run: () => toggle("collapse-recursion"),
	};
	showMenu(below(byId("presets")), [...items, null, recursion]);
};
