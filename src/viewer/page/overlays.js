// What floats above the page: menus, the tooltip, passing messages and the dialog.
import { byId, clamp, fill, find, make } from "./dom.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {{x: number, y: number}} Point
 * @typedef {{label: string, hint?: string, checked?: boolean, run: () => unknown}} MenuItem
 */

const MARGIN = 8;
const LEAST_TOAST_MS = 4000;
const TOAST_MS_PER_CHARACTER = 50;
const tooltip = byId("tooltip");
const dialog = find("dialog", HTMLDialogElement);
let toastTimer = 0;

/**
 * Below and right of the point by `gap`, where there is room. With a gap it never covers the point.
 * @param {HTMLElement} element
 * @param {Point} point
 * @param {number} gap
 */
export function place(element, { x, y }, gap) {
	const { offsetWidth: width, offsetHeight: height } = element;
	const fits = y + gap + height + MARGIN <= innerHeight;
	const top = fits ? y + gap : gap ? y - gap - height : innerHeight - height - MARGIN;
	element.style.left = `${clamp(x + gap, MARGIN, innerWidth - width - MARGIN)}px`;
	element.style.top = `${Math.max(top, MARGIN)}px`;
}

/** @param {Element} element */
export function below(element) {
	const { left, bottom } = element.getBoundingClientRect();
	return { x: left, y: bottom + 3 };
}

/**
 * @param {Point} point
 * @param {Child[]} content
 */
export function showTooltip(point, ...content) {
	fill(tooltip, ...content);
	tooltip.hidden = Boolean(document.querySelector(".menu"));
	place(tooltip, point, 14);
}

export function hideTooltip() {
	tooltip.hidden = true;
}

/**
 * @param {Point} point
 * @param {(MenuItem | null)[]} items null is a line between them
 * @param {string} [title]
 */
export function showMenu(point, items, title) {
	const opener = document.activeElement;
	const menu = make("div", { className: "menu", role: "menu", tabIndex: -1 }, title && make("h2", {}, title));
	const close = () => opener instanceof HTMLElement && opener.focus({ preventScroll: true });
	for (const item of items) {
		if (!item) {
			menu.append(make("hr"));
			continue;
		}
		const button = make("button", { role: "menuitem" }, item.label, item.hint && make("small", {}, item.hint));
		if (item.checked !== undefined) Object.assign(button, { role: "menuitemcheckbox", ariaChecked: item.checked });
		button.onpointermove = () => button.focus();
		button.onclick = () => {
			dismiss();
			item.run();
		};
		menu.append(button);
	}
	let isOpen = true;
	const remove = () => {
		if (!isOpen) return;
		isOpen = false;
		menu.remove();
	};
	const dismiss = () => {
		remove();
		close();
	};
	const buttons = [...menu.querySelectorAll("button")];
	menu.addEventListener("focusout", ({ relatedTarget }) => {
		if (!(relatedTarget instanceof Node && menu.contains(relatedTarget))) remove();
	});
	menu.onkeydown = (event) => {
		event.stopPropagation();
		const at = buttons.findIndex((button) => button === document.activeElement);
		const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
		if (next !== undefined) buttons.at(next % buttons.length)?.focus();
		else if (event.key === "Escape" || event.key === "Tab") dismiss();
		else return;
		event.preventDefault();
	};
	menu.oncontextmenu = (event) => event.preventDefault();
	hideTooltip();
	document.body.append(menu);
	place(menu, point, 0);
	buttons[0].focus();
}

/** @param {Child[]} content */
export function showToast(...content) {
	const toast = byId("toast");
	fill(toast, ...content);
	toast.hidden = false;
	clearTimeout(toastTimer);
	const readingMs = TOAST_MS_PER_CHARACTER * (toast.firstChild?.textContent?.length ?? 0);
	toastTimer = setTimeout(() => (toast.hidden = true), Math.max(readingMs, LEAST_TOAST_MS));
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function showDialog(title, ...content) {
	const closer = make(
		"button",
		{ className: "quiet square", ariaLabel: "Close", onclick: () => dialog.close() },
		"×",
	);
	fill(dialog, make("div", "heading", make("h2", { id: "dialog-title" }, title), closer), ...content);
	dialog.showModal();
}

/** @param {string} text */
export async function copyText(text) {
	try {
		await navigator.clipboard.writeText(text);
		showToast("Copied", make("code", {}, text));
	} catch {
		showDialog("Copy this", make("pre", {}, text));
	}
}

/**
 * For screen readers.
 * @param {string} text
 */
export function announce(text) {
	fill(byId("announcer"), text);
}

dialog.addEventListener("keydown", (event) => event.stopPropagation());
dialog.addEventListener("pointerdown", ({ x, y }) => {
	const { left, right, top, bottom } = dialog.getBoundingClientRect();
	if (x < left || x > right || y < top || y > bottom) dialog.close();
});
