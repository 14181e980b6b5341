// The boxes that are typed into: patterns, the time range and the search.
import { byId, find, make } from "./dom.js";
import { change, FILTERS, listOf, RANGE, removal, SELECTION, state } from "./state.js";

const NAMES = ["group", "fold", "include", "exclude", "fold-percent", ...RANGE, "search"];
const boxes = new Map(NAMES.map((name) => [name, find(name, HTMLInputElement)]));
/** @type {Map<string, string>} the value of the state that each box last took on */
const shown = new Map();

/** @param {HTMLInputElement} box */
function clearFault(box) {
	box.ariaInvalid = null;
	box.parentElement?.querySelector(".fault")?.remove();
}

/**
 * Leaves the refused text in its box, with the reason beside it. False if the parameter has no box.
 * @param {string} name
 * @param {string} message
 */
export function showFault(name, message) {
	const box = boxes.get(name);
	if (!box) return false;
	clearFault(box);
	box.ariaInvalid = "true";
	const fault = make("span", { className: "fault", role: "alert" }, message.replace(/^--[a-z-]+: /, ""));
	fault.classList.toggle("at-right", box.getBoundingClientRect().left > innerWidth / 2);
	box.after(fault);
	return true;
}

/** @param {string[]} names */
function clear(names) {
	for (const name of names) {
		const box = boxes.get(name);
		if (!box) continue;
		clearFault(box);
		box.value = "";
	}
	change(removal(names));
}

export const clearFilters = () => clear(FILTERS);
export const clearEverything = () => clear([...FILTERS, ...RANGE, ...SELECTION]);

export function updateBoxes() {
	for (const [name, box] of boxes) {
		const value = listOf(name);
		box.classList.toggle("in-use", Boolean(value));
		if (value !== shown.get(name) && !box.ariaInvalid && value !== box.value.trim()) box.value = value;
		shown.set(name, value);
	}
	/** @param {string[]} names */
	const hasAny = (names) => names.some((name) => state.has(name));
	find("clear", HTMLButtonElement).disabled = !hasAny(FILTERS);
	find("whole-range", HTMLButtonElement).disabled = !hasAny(RANGE);
	byId("show-filters").classList.toggle("in-use", hasAny([...FILTERS, ...RANGE, ...SELECTION]));
}

for (const [name, box] of boxes) {
	const isSearch = name === "search";
	const commit = () => {
		clearFault(box);
		change({ [name]: box.value.trim() }, { replace: isSearch });
	};
	Object.assign(box, { spellcheck: false, autocomplete: "off", [isSearch ? "oninput" : "onchange"]: commit });
	box.onkeydown = (event) => {
		if (event.key !== "Escape") return;
		box.value = isSearch ? "" : listOf(name);
		commit();
		box.blur();
	};
}
byId("clear").onclick = clearFilters;
byId("whole-range").onclick = () => clear(RANGE);
