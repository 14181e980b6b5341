// Light or dark: as the system has it, until the user chooses.
import { make } from "./dom.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const style = document.documentElement.style;
const changes = new EventTarget();
/** @type {Map<string, string>} */
const colors = new Map();

export const isDark = () => (style.colorScheme ? style.colorScheme === "dark" : systemIsDark.matches);

function announceChange() {
	colors.clear();
	changes.dispatchEvent(new Event("change"));
}

export function toggleTheme() {
	style.colorScheme = isDark() ? "light" : "dark";
	sessionStorage.setItem("theme", style.colorScheme);
	announceChange();
}

/** @param {() => void} listener */
export const onThemeChange = (listener) => changes.addEventListener("change", listener);

/**
 * One of the style sheet's colours, for a canvas.
 * @param {string} name
 */
export function themeColor(name) {
	let color = colors.get(name);
	if (!color) {
		const probe = document.body.appendChild(make("span"));
		probe.style.color = `var(--${name})`;
		colors.set(name, (color = getComputedStyle(probe).color));
		probe.remove();
	}
	return color;
}

style.colorScheme = sessionStorage.getItem("theme") ?? "";
systemIsDark.addEventListener("change", announceChange);
