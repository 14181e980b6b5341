// The choosers of process, thread and label. Each opens a list that can be searched, with the
// shares that its entries have under all the other choices.
import { Channel, messageOf } from "./api.js";
import { label, shareColumn } from "./columns.js";
import { byId, fill, find, make } from "./dom.js";
import { Grid } from "./grid.js";
import { moreLine } from "./lists.js";
import { below, place } from "./overlays.js";
import { change, pick, removal, state, VIEW_PARAMETERS } from "./state.js";

/**
 * @typedef {import("./api.js").Profile} Profile
 * @typedef {{name: string, value: string, weight?: number}} Choice
 * @typedef {object} Picker
 * @property {string} noun
 * @property {string} [id] the heading of its ids, if it has them
 * @property {string[]} replaces the parameters that a choice makes meaningless
 * @property {(profile: Profile) => Choice[]} choices
 * @property {(profile: Profile) => number} omitted
 */

const FIRST_ROWS = 100;
/** @type {Choice} */
const ALL = { name: "All", value: "" };

/** @type {Record<string, Picker>} by parameter */
const PICKERS = {
	pid: {
		noun: "Process",
		id: "PID",
		replaces: ["process", "pid", "tid", "lane"],
		choices: ({ processes }) => processes.map(({ name, pid, weight }) => ({ name, value: String(pid), weight })),
		omitted: (profile) => profile.processes_omitted,
	},
	tid: {
		noun: "Thread",
		id: "TID",
		replaces: ["tid", "lane"],
		choices: ({ threads }) =>
			threads.flatMap(({ name, tid, weight }) => (tid === null ? [] : { name, value: String(tid), weight })),
		omitted: (profile) => profile.threads_omitted,
	},
	label: {
		noun: "Label",
		replaces: ["label"],
		choices: ({ labels }) =>
			labels.flatMap(({ key, values }) => values.map((value) => ({ name: `${key}=${value}`, value: `${key}=${value}` }))),
		omitted: ({ labels }) => labels.reduce((sum, { values_omitted }) => sum + values_omitted, 0),
	},
};

const popup = byId("picker");
const search = find("picker-search", HTMLInputElement);
const list = byId("picker-list");
const channel = new Channel(list);
/** @type {Map<string, string>} the names of the processes and threads seen so far, by parameter and id */
const names = new Map();
let parameter = "pid";

/** @param {Choice} choice */
function choose({ value }) {
	popup.hidePopover();
	change({ ...removal(PICKERS[parameter].replaces), [parameter]: value });
}

/** @type {Grid<Choice>} */
const grid = new Grid("Choices", { identify: ({ name, value }) => `${value} ${name}`, onClick: choose });

/** @param {Profile} profile */
function learnNames(profile) {
	for (const id of ["pid", "tid"])
		for (const { name, value } of PICKERS[id].choices(profile).reverse()) names.set(`${id} ${value}`, name);
}

/**
 * @param {Profile} profile
 * @param {number} rows how many were asked for
 */
function showChoices(profile, rows) {
	const picker = PICKERS[parameter];
	const choices = picker.choices(profile);
	learnNames(profile);
	/** @type {import("./grid.js").Column<Choice>[]} */
	const columns = [{ heading: picker.noun, className: "name-cell", content: ({ name }) => label({ name }) }];
	if (picker.id)
		columns.push(
			{ heading: picker.id, className: "number-cell muted", content: ({ value }) => value },
			shareColumn("Share", ({ weight }) => weight ?? profile.total, profile.total),
		);
	grid.show(columns, search.value.trim() ? choices : [ALL, ...choices]);
	const lengthen = (/** @type {number} */ count) => {
		search.focus();
		load(count);
	};
	fill(
		list,
		grid.table,
		!choices.length && make("p", "more", search.value.trim() ? "None matches the search." : "None has samples here."),
		moreLine(rows, picker.omitted(profile), lengthen),
	);
	if (rows === FIRST_ROWS) list.scrollTop = 0;
	grid.mark(({ value }) => (value ? state.getAll(parameter).includes(value) : !chosenValues(parameter).length));
}

async function load(rows = FIRST_ROWS) {
	const others = VIEW_PARAMETERS.filter((name) => !PICKERS[parameter].replaces.includes(name));
	const query = `profile?${pick(others, { rows, search: search.value.trim() })}`;
	try {
		await channel.load(query, (/** @type {Profile} */ reply) => showChoices(reply, rows));
		return true;
	} catch (error) {
		fill(list, make("p", "more grew", messageOf(error).replace(/^--search: /, "")));
		list.ariaBusy = "false";
		return false;
	}
}

/** @param {string} name */
function open(name) {
	parameter = name;
	search.value = "";
	search.ariaLabel = `Find a ${PICKERS[name].noun.toLowerCase()}`;
	search.placeholder = search.ariaLabel + (PICKERS[name].id ? " by name or id" : "");
	channel.cancel();
	fill(list, make("p", "more", "Loading…"));
	popup.showPopover();
	const point = below(byId(name));
	popup.style.maxHeight = `min(480px, 100dvh - ${point.y + 8}px)`;
	place(popup, point, 0);
	search.focus();
	load();
}

/**
 * The command line may have chosen what no entry stands for, such as two processes.
 * @param {string} name
 */
const chosenValues = (name) => [...state.getAll(name), ...(name === "pid" ? state.getAll("process") : [])];

export function updatePickers() {
	for (const [name, { noun }] of Object.entries(PICKERS)) {
		const texts = chosenValues(name).map((value) => `${names.get(`${name} ${value}`) ?? ""} ${value}`.trim());
		const text = texts.join(", ") || ALL.name;
		fill(byId(name), make("span", {}, text));
		Object.assign(byId(name), { ariaLabel: `${noun}: ${text}`, title: texts.join("\n") });
		byId(name).classList.toggle("in-use", texts.length > 0);
	}
}

/** @param {Profile} profile of all samples */
export function fillPickers(profile) {
	learnNames(profile);
	for (const name of ["pid", "tid"])
		find(name, HTMLButtonElement).disabled = !profile.processes.length && !chosenValues(name).length;
}

for (const name of Object.keys(PICKERS)) byId(name).onclick = () => open(name);
search.oninput = () => load();
search.onkeydown = async (/** @type {KeyboardEvent} */ event) => {
	if (event.key !== "Enter" && event.key !== "ArrowDown") return;
	event.preventDefault();
	// The list may still be that of what was typed a moment ago.
	if ((list.ariaBusy === "true" && !(await load())) || !grid.table.isConnected || !grid.rows.length) return;
	if (event.key === "Enter" && search.value.trim()) return choose(grid.rows[0]);
	grid.table.focus();
	grid.moveTo(0);
};
popup.addEventListener("keydown", (event) => event.stopPropagation());
popup.addEventListener("focusout", ({ relatedTarget }) => {
	if (relatedTarget instanceof Node && !popup.contains(relatedTarget)) setTimeout(() => popup.hidePopover());
});
addEventListener("popstate", () => popup.hidePopover());
