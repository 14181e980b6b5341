// Keeps the page in step with the state: asks for what the current view lacks, and shows it.
import { hasModifier } from "./actions.js";
import { Channel, messageOf, Refusal } from "./api.js";
import { clearEverything, SEARCHES, showFault, updateBoxes } from "./boxes.js";
import { callersView } from "./callers.js";
import { chartView } from "./chart.js";
import { fillChoosers, updateChoosers } from "./choosers.js";
import { codeView } from "./code.js";
import { loadDetails, updateDetails } from "./details.js";
import { byId, fill, make } from "./dom.js";
import { commandLine, showDownloads } from "./exports.js";
import { flameView } from "./flame.js";
import { keepFocus } from "./focus.js";
import { matched } from "./format.js";
import { showKeys, showTitle, showTotal, textOf, toggleFilters } from "./header.js";
import { lanesView } from "./lanes.js";
import { modulesView } from "./modules.js";
import { below, copyText, hideTooltip, showToast } from "./overlays.js";
import {
	change,
	FILTERS,
	onStateChange,
	pick,
	RANGE,
	retract,
	SELECTION,
	state,
	toggle,
	VIEW_PARAMETERS,
	WEIGHING,
} from "./state.js";
import { tableView } from "./table.js";
import { toggleTheme } from "./theme.js";
import { firstSightOfTime, offerWaits } from "./time_bar.js";
import { loadTimeline, updateTimeline } from "./timeline.js";
import { treeView } from "./tree.js";

/**
 * @template Answer
 * @typedef {object} View
 * @property {string} title
 * @property {string[]} tools the ids of the controls beside the tabs that it uses
 * @property {boolean} [showsTime] its reply's total is that of all threads and the whole trace
 * @property {HTMLElement} element
 * @property {() => void} focus
 * @property {() => Promise<unknown>} [prepare] loads what else `show` needs
 * @property {() => string} query it is loaded again whenever this changes
 * @property {() => URLSearchParams} [hints] more parameters, whose change needs no load
 * @property {() => boolean} [lacksFunction] a load would bring the chosen function in
 * @property {(answer: Answer) => void} show
 * @property {() => void} [update] for a change that needs no load
 */

/** @typedef {import("./api.js").Reply} Reply */

/** @type {Record<string, View<any>>} */
const views = {
	flame: flameView,
	table: tableView,
	tree: treeView,
	callers: callersView,
	modules: modulesView,
	code: codeView,
	lanes: lanesView,
	chart: chartView,
};
const TOOLS = ["by-tool", "side-tool", "invert", "search-tool", "find-tool"];
const viewChannel = new Channel();
const profileChannel = new Channel();
const totalChannel = new Channel();

/** @type {import("./api.js").Profile | undefined} */
let profile;
let shown = { query: "", function: state.get("function") };
let lastGoodState = new URLSearchParams();
let focusWhenShown = false;
let refreshCount = 0;

const viewName = () => Object.keys(views).find((name) => name === state.get("view")) ?? "flame";

/** @param {string} name */
const openView = (name) =>
	change({ view: name === "flame" ? null : name, find: null, ...(views[name].showsTime && firstSightOfTime()) });

const tabs = Object.entries(views).map(([name, view], index) =>
	make(
		"button",
		{ id: `${name}-tab`, role: "tab", title: `Key ${index + 1}`, onclick: () => openView(name) },
		view.title,
	),
);

/** @param {import("./dom.js").Child[]} content nothing uncovers the view */
function showState(...content) {
	fill(byId("state"), ...content);
	byId("state").hidden = !content.length;
	for (const { element } of Object.values(views)) element.inert = content.length > 0;
}

function focusView() {
	if (byId("state").hidden) views[viewName()].focus();
	else (byId("state").querySelector("button") ?? byId(`${viewName()}-tab`)).focus();
}

/** @param {Reply} reply */
function showEmptyState(reply) {
	const isFiltered = [...FILTERS, ...RANGE, ...SELECTION].some((name) => state.has(name));
	showState(
		make("h2", {}, isFiltered ? "No sample is left by these choices" : "There are no samples"),
		...(reply.messages ?? [])
			.filter(({ text }) => !text.startsWith("no sample is left"))
			.map((message) => make("p", {}, textOf(message))),
		isFiltered && make("button", { onclick: clearEverything }, "Clear the filters and the range"),
	);
}

/**
 * @param {View<Reply>} view
 * @param {Reply} reply
 */
function showView(view, reply) {
	const hadFocus = byId("view").contains(document.activeElement);
	for (const { element } of Object.values(views)) element.hidden = element !== view.element;
	hideTooltip();
	view.show(reply);
	if (reply.total || reply.total_before) showState();
	else showEmptyState(reply);
	if (reply.messages && !view.showsTime) showTotal(reply);
	fill(byId("matched"), ...(reply.matched === undefined ? [] : matched(reply)));
	if (hadFocus || focusWhenShown) focusView();
	focusWhenShown = false;
}

function updateControls() {
	const view = views[viewName()];
	for (const tab of tabs) {
		const isCurrent = tab.id === `${viewName()}-tab`;
		Object.assign(tab, { ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
	}
	for (const id of TOOLS) byId(id).hidden = !view.tools.includes(id) || (id === "side-tool" && !profile?.base);
	byId("unzoom").hidden = view !== flameView || !state.has("zoom");
	byId("invert").ariaPressed = String(state.has("invert"));
	byId("panel").ariaPressed = String(!state.has("no-panel"));
	document.body.classList.toggle("hides-panel", state.has("no-panel"));
	updateBoxes();
	updateChoosers();
	updateTimeline();
	updateDetails();
}

async function loadView() {
	const view = views[viewName()];
	const query = view.query();
	const chosen = state.get("function");
	if (query === shown.query && chosen && chosen !== shown.function && view.lacksFunction?.()) viewChannel.cancel();
	const url = [query, view.hints?.()].join("&").replace(/\?&/, "?").replace(/[?&]$/, "");
	const show = (/** @type {Reply} */ reply) => {
		showView(view, reply);
		shown = { query, function: chosen };
	};
	if (!(await viewChannel.load(url, show, query))) return false;
	shown.function = chosen;
	view.update?.();
	return true;
}

/** The reply about modules is the command line's, which lacks the notes and a diff's other side. */
function loadTotal() {
	if (viewName() !== "modules" && !views[viewName()].showsTime) return totalChannel.cancel();
	return totalChannel.load(`timeline?${pick(VIEW_PARAMETERS, { width: 1 })}`, showTotal);
}

async function loadProfile() {
	await profileChannel.load(`profile?${pick(WEIGHING)}`, (/** @type {import("./api.js").Profile} */ reply) => {
		profile = reply;
		showTitle(reply);
		offerWaits(reply);
	});
	if (profile) fillChoosers(profile);
	updateControls();
}

const searchBox = () => (views[viewName()].tools.includes("find-tool") ? "find" : "search");

/** @param {unknown} error */
function showFailure(error) {
	const parameter = error instanceof Refusal ? error.parameter : undefined;
	const name = parameter && ({ from: "start", to: "end", thread: "tid", search: searchBox() }[parameter] ?? parameter);
	const culprit = name === "start" && !state.has("start") ? "end" : name;
	if (culprit && state.has(culprit)) {
		// A range that ends too early is told as a fault of its start.
		const blamed =
			culprit === "start" && lastGoodState.get("start") === state.get("start") && state.has("end")
				? "end"
				: culprit;
		if (!showFault(blamed, messageOf(error))) showToast(messageOf(error));
		else if (!SEARCHES.includes(blamed)) toggleFilters(true);
		retract(blamed, lastGoodState.getAll(blamed));
		return;
	}
	viewChannel.cancel();
	document.body.classList.add("failed");
	showState(
		make("h2", {}, "This view could not be loaded"),
		make("p", {}, messageOf(error)),
		make("button", { onclick: refresh }, "Try again"),
	);
}

/** @param {boolean} isBusy */
function showBusy(isBusy) {
	document.body.classList.toggle("busy", isBusy);
	byId("view").ariaBusy = String(isBusy);
}

async function refresh() {
	const turn = ++refreshCount;
	updateControls();
	showBusy(true);
	try {
		// The server answers one request at a time, so the view goes first.
		await views[viewName()].prepare?.();
		if (turn !== refreshCount || !(await loadView()) || turn !== refreshCount) return;
		lastGoodState = state;
		document.body.classList.remove("busy", "failed");
		await Promise.all([loadTotal(), loadProfile(), loadTimeline(), loadDetails()]);
	} catch (error) {
		if (turn === refreshCount) showFailure(error);
	}
	if (turn === refreshCount) showBusy(false);
}

function copyCommand() {
	if (profile) copyText(commandLine(profile, viewName()));
}

function invert() {
	if (!byId("invert").hidden) change({ invert: state.has("invert") ? null : "1", zoom: null, open: null });
}

function stepBack() {
	const name = [...(viewName() === "flame" ? ["zoom"] : []), "find", "function", "search"].find((name) => state.has(name));
	if (name) change({ [name]: null }, { replace: name !== "zoom" });
}

/** @type {Record<string, () => void>} */
const shortcuts = {
	"/": () => byId(searchBox()).focus(),
	"?": showKeys,
	c: copyCommand,
	i: invert,
	p: () => toggle("no-panel"),
	t: toggleTheme,
	Escape: stepBack,
	f() {
		toggleFilters(true);
		byId("group").focus();
	},
};
Object.entries(views).forEach(([name, view], index) => {
	shortcuts[index + 1] = () => {
		focusWhenShown = name !== viewName();
		openView(name);
		view.focus();
	};
	view.element.hidden = true;
	byId("view").append(view.element);
});

addEventListener("keydown", (event) => {
	const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
	if (isTyping || event.defaultPrevented || hasModifier(event)) return;
	if (event.key.startsWith("Arrow") && event.target === document.body) focusView();
	if (!Object.hasOwn(shortcuts, event.key)) return;
	event.preventDefault();
	shortcuts[event.key]();
});
addEventListener("resize", refresh);
fill(byId("tabs"), ...tabs);
byId("tabs").onkeydown = ({ key }) => {
	const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
	const tab = step && tabs.at((Object.keys(views).indexOf(viewName()) + step) % tabs.length);
	if (!tab) return;
	tab.focus();
	tab.click();
};
byId("copy").onclick = copyCommand;
byId("download").onclick = () => profile && showDownloads(profile, below(byId("download")));
byId("invert").onclick = invert;
byId("panel").onclick = shortcuts.p;
byId("unzoom").onclick = () => change({ zoom: null });
// In a narrow window the panel opens over the lower rows, which may be where the cursor is.
new ResizeObserver(() => document.querySelector(".pane:not([hidden]) tr.cursor")?.scrollIntoView({ block: "nearest" })).observe(byId("view"));
keepFocus(focusView);
onStateChange(refresh);
refresh();
